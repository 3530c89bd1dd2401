//! Leaves a build's reports as a full run would: JaCoCo's with what the skipped tests cover, and JUnit's with their names.

use crate::executions::Execution;
use crate::{Fate, Skipper};
use anyhow::Result;
use difa_impact::{Present, carried_coverage};
use difa_project::{SKIPPED_BY_US, SkippedCase, TestJvm, append_coverage, list_skipped};
use difa_runner::Report;
use std::path::Path;

impl Skipper {
    /// JaCoCo has written its own data by now, and the build has yet to read it.
    pub(crate) fn carry_coverage_of(&mut self, jvm: usize) {
        let Some(jvm) = self.jvms.get(&jvm).filter(|jvm| !self.is_for_list && !jvm.skipped.is_empty()) else { return };
        let Some(file) = TestJvm::parse(&jvm.introduction.description).coverage_file() else { return };
        let Some(present) = &self.rankings[jvm.ranking].present else { return };
        if let Err(error) = self.carry_coverage(jvm.skipped.iter(), present, &file) {
            self.warnings.insert(format!("{} lacks what the skipped tests cover: {error:#}", file.display()));
        }
    }

    pub(crate) fn carry_coverage<'a>(
        &self,
        skipped: impl Iterator<Item = &'a String>,
        present: &Present,
        file: &Path,
    ) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        let (headers, skipped) = (self.current_headers(), skipped.filter_map(|test| self.known.positions.get(test)));
        let classes = carried_coverage(store, &Vec::from_iter(&headers), skipped.copied(), present)?;
        Ok(append_coverage(file, classes.iter().map(|class| (class.name.as_str(), class.id, &class.probes[..])))?)
    }

    pub(crate) fn list_skipped_tests(&mut self, report: &Report) {
        for execution in &self.executions {
            let cases = self.skipped_cases(execution, report);
            let is_ours = execution.is_spared() || cases.iter().any(|case| case.reason.is_some());
            if let Some(folder) = execution.reports.as_ref().filter(|_| is_ours)
                && let Err(error) = list_skipped(folder, execution.began, &cases)
            {
                self.warnings.insert(format!("the reports in {} lack skipped tests: {error:#}", folder.display()));
            }
        }
    }

    fn skipped_cases(&self, execution: &Execution, report: &Report) -> Vec<SkippedCase> {
        let why = |(test, fate): (&String, &Fate)| match fate {
            Fate::OverBudget => Some(self.case(test, Some("it did not fit the budget"))),
            Fate::Unwanted if self.is_for_list => Some(self.case(test, Some("it is not in the list"))),
            Fate::Unwanted => Some(self.case(test, Some("nothing that it depends on has changed"))),
            _ => (report.is_whole() && !report.recorded.contains_key(test)).then(|| self.case(test, None)),
        };
        let disabled = execution.disabled.iter().filter(|it| !execution.tests.contains_key(*it));
        execution.tests.iter().filter_map(why).chain(disabled.map(|it| self.case(it, None))).collect()
    }

    /// Named as the build tool names a test that has no name for display.
    fn case(&self, test: &str, why: Option<&str>) -> SkippedCase {
        let identity = self.known.get(test).map(|header| header.identity.clone()).unwrap_or_default();
        let (class, member) = test.split_once('#').unwrap_or((identity.class().unwrap_or(test), test));
        let class = identity.module().and_then(|module| class.strip_prefix(module)?.strip_prefix(':')).unwrap_or(class);
        let name = match (identity.member.clone(), &identity.method, &identity.parameters) {
            (Some(shown), ..) => shown,
            (None, Some(method), Some(parameters)) => {
                let types: Vec<_> = parameters.split(',').filter_map(|it| it.rsplit(['.', '$']).next()).collect();
                let invocation = &member[member.rfind(')').map_or(method.len(), |end| end + 1).min(member.len())..];
                format!("{method}({}){invocation}", types.join(", "))
            }
            _ => member.to_owned(),
        };
        SkippedCase { class: class.to_owned(), name, reason: why.map(|why| format!("{SKIPPED_BY_US}: {why}")) }
    }
}
