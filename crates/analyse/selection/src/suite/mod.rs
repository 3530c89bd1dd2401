//! A store's tests, loaded to be compared, and the techniques of `techniques` applied to them within limits of memory.

mod cache;
mod clustering;
mod comparability;
mod evaluation;
mod forgetting;
mod listener;
mod plan;
mod precedence;
mod pursuit;
mod selection;
mod signatures;
mod smaller;

pub use clustering::{Clustering, DEFAULT_SAMPLE};
pub use comparability::{require_types, types_name};
pub use evaluation::{EvaluationPlan, Results};
pub use forgetting::forget;
pub use listener::Listener;
pub use plan::{Failures, MAX_PRESENCE_BYTES, SelectionPlan, Technique};
pub use pursuit::{PURSUED_NEIGHBOURS, Pursuit};
pub use selection::Selection;
pub use signatures::SignatureSettings;

use anyhow::Result;
use difa_features::{Cache, Features, Source};
use difa_model::{Factored, Profile, ProfileType, ProfileTypes, counted};
use difa_store::{Store, StoredTest};
use std::time::Duration;

pub struct Suite {
    pub store: Store,
    /// Sorted by name. A test's position here is its number in `difa_features`.
    pub tests: Vec<StoredTest>,
    /// What `--profile` comes to. Every test has all of these.
    pub types: ProfileTypes,
    pub listener: &'static dyn Listener,
}

impl Suite {
    /// Warns of whatever makes the tests hard to compare. `wanted` defaults to all the types that they have.
    pub fn new(
        store: Store,
        tests: Vec<StoredTest>,
        wanted: Option<ProfileTypes>,
        listener: &'static dyn Listener,
    ) -> Result<Self> {
        let types = if tests.is_empty() {
            ProfileTypes::NONE
        } else {
            comparability::comparable_types(&tests, wanted, listener)?
        };
        comparability::warn_of_states(&tests, listener);
        Ok(Self { store, tests, types, listener })
    }

    /// The merged features of all of `types`. For one type alone, call `Features::merge(&suite, kind.into())`.
    pub fn features(&self) -> Result<Features<'_>> {
        Features::merge(self, self.types)
    }

    /// Every test in turn, while the listener hears how far `work` is.
    pub fn each_test(&self, work: &'static str) -> impl Iterator<Item = usize> {
        let total = self.tests.len();
        (0..=total)
            .inspect(move |&done| self.progress(work, done as u64, total as u64))
            .filter(move |&test| test < total)
    }

    /// Says how many tests ran no traced main code, if any did, and what follows from that.
    pub fn note_blanks(&self, is_blank: impl Fn(usize) -> bool, consequence: &str) {
        let count = (0..self.tests.len()).filter(|&test| is_blank(test)).count();
        if count > 0 {
            self.listener.note(&format!("{} ran no traced main code: {consequence}", counted(count, "test")));
        }
    }

    /// Since the Unix epoch.
    pub fn last_recorded_at(&self) -> Duration {
        self.tests.iter().map(|test| test.header.recorded_at).max().unwrap_or_default()
    }

    pub fn name(&self, test: usize) -> &str {
        &self.tests[test].header.name
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.tests.binary_search_by(|test| test.header.name.as_str().cmp(name)).ok()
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

    fn cache(&self) -> Option<&dyn Cache> {
        Some(self)
    }

    fn progress(&self, work: &str, done: u64, total: u64) {
        self.listener.progress(work, done, total);
    }
}
