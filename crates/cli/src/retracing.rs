//! Runs the test command for `locate` and `unchecked`, to trace in full only the tests that they need.

use crate::commands::Run;
use crate::options::StoreOption;
use crate::settings::{Settings, with_defaults};
use anyhow::{Result, ensure};
use clap::FromArgMatches;
use difa_impact::needs_of_all;
use difa_model::{ProfileType, ProfileTypes, counted};
use difa_protocol::OWN_FAILURE;
use difa_runner::PLACEHOLDER;
use difa_store::{State, Store, StoredTest};
use std::collections::BTreeSet;
use std::ffi::OsString;
use tempfile::TempDir;

/// The file's options that say what is traced. The others would keep tests from running.
const KEPT_DEFAULTS: [&str; 4] = ["include", "exclude", "memory", "profile"];

pub struct TestCommand<'a> {
    pub settings: &'a Settings,
    pub words: &'a [String],
}

/// A store that lasts as long as this value, so that the user's own stays cheap.
pub struct ScratchStore(TempDir);

impl ScratchStore {
    pub fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    pub fn copy_of(store: &Store) -> Result<Self> {
        let scratch = Self::new()?;
        store.copy_to(&scratch.option().path())?;
        Ok(scratch)
    }

    pub fn option(&self) -> StoreOption {
        StoreOption::at(self.0.path().join("store"))
    }
}

pub fn has_slices(test: &StoredTest) -> bool {
    test.state == State::Ok && test.header.types.contains(ProfileType::Slicep)
}

impl TestCommand<'_> {
    /// Records the tests at the positions `wanted`, and those that they need. Returns them all.
    pub fn trace(
        &self,
        (store, tests): (&Store, &[StoredTest]),
        wanted: impl IntoIterator<Item = usize>,
        types: ProfileTypes,
        scratch: &ScratchStore,
    ) -> Result<BTreeSet<usize>> {
        let needs = needs_of_all(store, &Vec::from_iter(tests.iter().map(|test| &test.header)))?;
        let (mut all, mut pending) = (BTreeSet::new(), Vec::from_iter(wanted));
        while let Some(test) = pending.pop() {
            pending.extend(needs[test].iter().filter(|_| !all.contains(&test)));
            all.insert(test);
        }
        eprintln!("Tracing {} of {} in full.", all.len(), counted(tests.len(), "test"));
        let list = scratch.0.path().join("tests.txt");
        let lines = all.iter().map(|&test| difa_exchange::as_line(&tests[test].header.name) + "\n");
        std::fs::write(&list, String::from_iter(lines))?;
        let how = if self.words.iter().any(|word| word.contains(PLACEHOLDER)) { "--each-line" } else { "--only" };
        // A build may fail for the tests that are left out, as under a rule for coverage.
        let status = self.run(&scratch.option(), &[format!("--profile={types}").into(), how.into(), list.into()])?;
        ensure!(status < OWN_FAILURE, "the tracing ended with status {status}");
        Ok(all)
    }

    pub fn run(&self, store: &StoreOption, flags: &[OsString]) -> Result<u8> {
        let defaults: Vec<_> =
            self.settings.defaults.iter().filter(|it| KEPT_DEFAULTS.contains(&&*it.option)).cloned().collect();
        let words: Vec<_> =
            flags.iter().cloned().chain(["--".into()]).chain(self.words.iter().map(Into::into)).collect();
        let words = with_defaults(&Run::description(), &words, &defaults)?;
        let run = Run::from_arg_matches(&Run::description().no_binary_name(true).try_get_matches_from(words)?)?;
        run.run(store, &self.settings.rules, true)
    }
}
