//! The steps of `unchecked --since`.

use crate::listing::print_names;
use crate::options::{AssertionsOption, StoreOption};
use crate::retracing::{ScratchStore, TestCommand, has_slices};
use crate::settings::Settings;
use anyhow::{Result, ensure};
use difa_diagnosis::checks::SuiteChecks;
use difa_diagnosis::review::{Gap, Review};
use difa_impact::{Present, due};
use difa_model::{ProfileType, counted};
use difa_project::Layout;
use difa_sources::Repository;
use difa_store::{Store, StoredTest};
use std::collections::BTreeSet;

pub struct Reviewing<'a> {
    pub store: &'a StoreOption,
    pub settings: &'a Settings,
    pub assertions: &'a AssertionsOption,
    /// The test command, or nothing.
    pub command: &'a [String],
}

impl Reviewing<'_> {
    /// With a sentence that sums them up.
    pub fn gaps_since(&self, revision: &str) -> Result<(Vec<Gap>, String)> {
        let here = dunce::canonicalize(".")?;
        let repository = Repository::since(&here, revision)?;
        if !self.command.is_empty() {
            let status = self.test_command().run(self.store, &["--affected".into()])?;
            ensure!(status == 0, "the tests ended with status {status}, so their lines cannot be judged");
        }
        let (store, tests) = self.store.open_with_tests()?;
        ensure!(!tests.is_empty(), "the store has no tests: give the test command after --");
        let review = Review::since(&store, &tests, &here, &repository)?;
        if self.command.is_empty() {
            print_names(
                "warning: changed since they were compiled, so their lines may be wrong or missing",
                review.uncompiled.iter(),
            );
            let present =
                Present::of_classes(&here, &Layout::around(&here).class_folders(), self.settings.rules.clone())?;
            let due = due(&store, &Vec::from_iter(tests.iter().map(|test| &test.header)), &present)?;
            let outdated = due.new_tests.len() + due.at_edited_code;
            ensure!(
                outdated == 0,
                "{} did not run since the code changed: run the gate, or give the test command after --",
                counted(outdated, "test")
            );
        }
        let reaching = review.reaching_tests();
        let checks = self.checks(&store, tests, &reaching)?;
        let (gaps, unknown) = review.gaps(checks.as_ref());
        let not_run = gaps.iter().filter(|gap| gap.tests == 0).count();
        let lines = counted(review.line_count(), "changed line");
        let mut sentence = format!("Of {lines} with code, no test runs {not_run}");
        sentence += &match (&checks, unknown) {
            (None, 1..) if !reaching.is_empty() => {
                ". To learn which of the others are checked, give the test command after --.".into()
            }
            (_, 0) => format!(", and no assertion checks {} more.", gaps.len() - not_run),
            _ => format!(
                ", and no assertion checks {} more. Another {unknown} may be checked out of our sight.",
                gaps.len() - not_run
            ),
        };
        Ok((gaps, sentence))
    }

    fn test_command(&self) -> TestCommand<'_> {
        TestCommand { settings: self.settings, words: self.command }
    }

    fn checks(
        &self,
        store: &Store,
        tests: Vec<StoredTest>,
        reaching: &BTreeSet<usize>,
    ) -> Result<Option<(SuiteChecks, BTreeSet<usize>)>> {
        let has_slices = |&test: &usize| has_slices(&tests[test]);
        if reaching.is_empty() || self.command.is_empty() && !reaching.iter().any(has_slices) {
            return Ok(None);
        }
        if self.command.is_empty() || reaching.iter().all(has_slices) {
            let tests: Vec<_> =
                tests.into_iter().enumerate().filter(|it| reaching.contains(&it.0)).map(|it| it.1).collect();
            return Ok(Some((self.assertions.checks(store, &tests)?, reaching.clone())));
        }
        let scratch = ScratchStore::new()?;
        let mut wanted = self.test_command().trace(
            (store, &tests),
            reaching.iter().copied(),
            ProfileType::Slicep.into(),
            &scratch,
        )?;
        let (store, traced) = scratch.option().open_with_tests()?;
        let passed: BTreeSet<_> =
            traced.iter().filter(|it| !it.header.outcome.is_failure()).map(|it| &it.header.name).collect();
        wanted.retain(|&test| passed.contains(&tests[test].header.name));
        Ok(Some((self.assertions.checks(&store, &traced)?, wanted)))
    }
}
