//! The steps of `unchecked --since`.

use crate::commands::Run;
use crate::listing::print_names;
use crate::options::{AssertionsOption, StoreOption};
use crate::settings::{Settings, with_defaults};
use anyhow::{Result, ensure};
use clap::FromArgMatches;
use difa_diagnosis::checks::SuiteChecks;
use difa_diagnosis::review::{Gap, Review};
use difa_impact::{Present, due, needs_of_all};
use difa_model::{ProfileType, counted};
use difa_project::Layout;
use difa_protocol::OWN_FAILURE;
use difa_sources::Repository;
use difa_store::{State, Store, StoredTest};
use std::collections::BTreeSet;
use std::ffi::OsString;

/// The file's options that say what is traced. The others would keep tests from running.
const KEPT_DEFAULTS: [&str; 4] = ["include", "exclude", "memory", "profile"];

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
            let status = self.run(self.store, &["--affected".into()])?;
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

    /// Slices go to a store of their own, so that the gate's stays cheap.
    fn checks(
        &self,
        store: &Store,
        tests: Vec<StoredTest>,
        reaching: &BTreeSet<usize>,
    ) -> Result<Option<(SuiteChecks, BTreeSet<usize>)>> {
        let has_slices =
            |&test: &usize| tests[test].state == State::Ok && tests[test].header.types.contains(ProfileType::Slicep);
        if reaching.is_empty() || self.command.is_empty() && !reaching.iter().any(has_slices) {
            return Ok(None);
        }
        if self.command.is_empty() || reaching.iter().all(has_slices) {
            let tests: Vec<_> =
                tests.into_iter().enumerate().filter(|it| reaching.contains(&it.0)).map(|it| it.1).collect();
            return Ok(Some((self.assertions.checks(store, &tests)?, reaching.clone())));
        }
        let needs = needs_of_all(store, &Vec::from_iter(tests.iter().map(|test| &test.header)))?;
        let (mut wanted, mut pending) = (BTreeSet::new(), Vec::from_iter(reaching.iter().copied()));
        while let Some(test) = pending.pop() {
            pending.extend(needs[test].iter().filter(|_| !wanted.contains(&test)));
            wanted.insert(test);
        }
        eprintln!("Tracing {} of {} in full.", wanted.len(), counted(tests.len(), "test"));
        let scratch = tempfile::tempdir()?;
        let (list, traced) = (scratch.path().join("tests.txt"), StoreOption::at(scratch.path().join("store")));
        std::fs::write(
            &list,
            String::from_iter(wanted.iter().map(|&test| difa_exchange::as_line(&tests[test].header.name) + "\n")),
        )?;
        // The build has just passed. It may now fail for the tests that are left out, as under a rule for coverage.
        let status = self.run(&traced, &["--profile=slicep".into(), "--only".into(), list.into()])?;
        ensure!(status < OWN_FAILURE, "the tracing ended with status {status}");
        let (store, traced) = traced.open_with_tests()?;
        let passed: BTreeSet<_> =
            traced.iter().filter(|it| !it.header.outcome.is_failure()).map(|it| &it.header.name).collect();
        wanted.retain(|&test| passed.contains(&tests[test].header.name));
        Ok(Some((self.assertions.checks(&store, &traced)?, wanted)))
    }

    fn run(&self, store: &StoreOption, flags: &[OsString]) -> Result<u8> {
        let defaults: Vec<_> =
            self.settings.defaults.iter().filter(|it| KEPT_DEFAULTS.contains(&&*it.option)).cloned().collect();
        let words: Vec<_> =
            flags.iter().cloned().chain(["--".into()]).chain(self.command.iter().map(Into::into)).collect();
        let words = with_defaults(&Run::description(), &words, &defaults)?;
        let run = Run::from_arg_matches(&Run::description().no_binary_name(true).try_get_matches_from(words)?)?;
        run.run(store, &self.settings.rules, true)
    }
}
