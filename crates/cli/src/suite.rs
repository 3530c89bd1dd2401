//! The tests of a store, loaded for a command that compares them.

use crate::options::{ProfileOption, StoreOption};
use crate::output::one_line;
use crate::tables::Record;
use anyhow::{Result, anyhow, bail};
use difa_features::{Features, MergedPairs, Source};
use difa_model::{Factored, Profile, ProfileType, ProfileTypes, TestHeader};
use difa_store::{State, Store, StoredTest};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::hash::Hash;
use std::sync::Mutex;
use std::time::Duration;
use xxhash_rust::xxh3::Xxh3;

/// A quicker merge is not worth its room in the store.
const SLOW_MERGE: Duration = Duration::from_secs(1);

pub struct Suite {
    pub store: Store,
    /// Sorted by name. A test's position here is its number in `difa_features`.
    pub tests: Vec<StoredTest>,
    /// What `--profile` comes to. Every test has all of these.
    pub types: ProfileTypes,
    bar: Mutex<Option<(&'static str, ProgressBar)>>,
}

impl Suite {
    /// Opens the store, and warns of whatever makes its tests hard to compare.
    pub fn open(store: &StoreOption, profile: &ProfileOption) -> Result<Self> {
        let (store, tests) = store.open_with_tests()?;
        Self::of(store, tests, profile)
    }

    /// For a caller that has listed the store itself.
    pub fn of(store: Store, tests: Vec<StoredTest>, profile: &ProfileOption) -> Result<Self> {
        let types = if tests.is_empty() { ProfileTypes::NONE } else { comparable_types(&tests, profile)? };
        warn_of_states(&tests);
        Ok(Self { store, tests, types, bar: Mutex::new(None) })
    }

    /// The merged features of all of `types`. For one type alone, call `Features::merge(&suite, kind.into())`.
    pub fn features(&self) -> Result<Features<'_>> {
        Features::merge(self, self.types)
    }

    /// Changes when any test is added, dropped or recorded again.
    fn recordings_key(&self) -> u128 {
        let mut digest = Xxh3::new();
        self.tests.iter().for_each(|test| (&test.header.name, test.header.recorded_at).hash(&mut digest));
        digest.digest128()
    }

    pub fn name(&self, test: usize) -> &str {
        &self.tests[test].header.name
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.tests.binary_search_by(|test| test.header.name.as_str().cmp(name)).ok()
    }

    /// The test that a cell of a user's table names. Letter case matters only where it tells two tests apart.
    pub fn find_in(&self, record: &Record, name: &str) -> Result<usize> {
        let in_any_case = || {
            let name = name.to_lowercase();
            let mut matches = (0..self.tests.len()).filter(|&test| self.name(test).trim().to_lowercase() == name);
            matches.next().filter(|_| matches.next().is_none())
        };
        self.find(name).or_else(in_any_case).ok_or_else(|| {
            anyhow!("{}: the store has no test named `{}`: see `difa-profile list`", record.place(), one_line(name))
        })
    }
}

impl Source for Suite {
    fn test_count(&self) -> usize {
        self.tests.len()
    }

    fn profile(&self, test: usize, types: ProfileTypes) -> Result<Profile> {
        Ok(self.store.listed_profile(&self.tests[test].header, types)?)
    }

    fn factored(&self, test: usize, kind: ProfileType) -> Result<Factored> {
        Ok(self.store.listed_factored(&self.tests[test].header, kind)?)
    }

    fn recall(&self, types: ProfileTypes) -> Option<MergedPairs> {
        self.store.cached(&types.to_string(), self.recordings_key())
    }

    fn remember(&self, types: ProfileTypes, pairs: &MergedPairs, took: Duration) {
        if took >= SLOW_MERGE {
            self.store.save_in_cache(&types.to_string(), self.recordings_key(), pairs);
        }
    }

    fn progress(&self, work: &'static str, done: u64, total: u64) {
        let mut shown = self.bar.lock().expect("no reporter panicked");
        shown.take_if(|(shown_work, _)| done >= total || *shown_work != work);
        if done < total {
            shown.get_or_insert_with(|| (work, progress_bar(work, total))).1.set_position(done);
        }
    }
}

/// A bar on standard error, drawn only on a terminal and cleared when dropped.
pub fn progress_bar(work: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {eta}").expect("the template is valid");
    ProgressBar::new(total).with_style(style).with_message(work).with_finish(ProgressFinish::AndClear)
}

/// A test that lacks a type would look as if it had done nothing, so every test must have every type that is read.
fn comparable_types(tests: &[StoredTest], profile: &ProfileOption) -> Result<ProfileTypes> {
    let types = || tests.iter().map(|test| test.header.types);
    let in_some = types().fold(ProfileTypes::NONE, ProfileTypes::union);
    let in_all = types().fold(in_some, ProfileTypes::intersection);
    let wanted = profile.resolve(in_some)?;
    let partial = wanted.without(in_all);
    if partial.is_empty() {
        return Ok(wanted);
    }
    let lacking = some_of(tests, |test| !partial.without(test.header.types).is_empty()).unwrap_or_default();
    if !profile.is_given() && !in_all.is_empty() {
        eprintln!("warning: only {in_all} is used, because some or all of {partial} is missing from {lacking}");
        return Ok(in_all);
    }
    let remedy = if in_some.contains(ProfileType::Imported) {
        "keep imported and recorded tests in separate stores".to_owned()
    } else {
        format!("record them again with `difa-profile run --profile {in_some} -- ...`")
    };
    bail!("some or all of {partial} is missing from {lacking}: {remedy}, or drop them with `difa-profile forget`")
}

/// For a command that reads one test.
pub fn warn_of_gaps(header: &TestHeader) {
    if let Some(reason) = &header.incomplete {
        eprintln!("warning: this profile is incomplete: {reason}");
    }
    for method in &header.untraced {
        eprintln!("warning: {} was not traced: {}", method.name, method.reason);
    }
}

fn warn_of_states(tests: &[StoredTest]) {
    if let Some(tests) = some_of(tests, |test| matches!(test.state, State::Incomplete(_))) {
        eprintln!("warning: the profile is incomplete for {tests}: `difa-profile list` says why");
    }
    if let Some(tests) = some_of(tests, |test| matches!(test.state, State::Stale(_))) {
        eprintln!("warning: the profile is stale for {tests}, since the code has changed: record with `run --resume`");
    }
    let newest = tests.iter().map(|test| test.header.rules_version).max();
    if let Some(tests) = some_of(tests, |test| Some(test.header.rules_version) != newest) {
        eprintln!("warning: older counting rules were used for {tests}: record again for counts that compare");
    }
}

/// Such as "3 tests (`a` and others)".
fn some_of(tests: &[StoredTest], is_meant: impl Fn(&StoredTest) -> bool) -> Option<String> {
    let mut meant = tests.iter().filter(|test| is_meant(test));
    let first = one_line(&meant.next()?.header.name);
    Some(match meant.count() {
        0 => format!("1 test (`{first}`)"),
        others => format!("{} tests (`{first}` and others)", others + 1),
    })
}
