use crate::Cache;
use anyhow::Result;
use difa_model::{Factored, Profile, ProfileType, ProfileTypes};
use std::sync::Mutex;

/// Where profiles come from. A suite is read several times, because it need not fit in memory, and must not change.
pub trait Source: Sync {
    fn test_count(&self) -> usize;

    /// A test's names and its tables of the given types.
    fn profile(&self, test: usize, types: ProfileTypes) -> Result<Profile>;

    /// A test's `ifp` or `slicep` alone. This is what is read most often.
    fn factored(&self, test: usize, kind: ProfileType) -> Result<Factored> {
        Ok(self.profile(test, kind.into())?.take_sets(kind))
    }

    fn cache(&self) -> Option<&dyn Cache> {
        None
    }

    /// Hears that `done` of the `total` steps of some long work are finished. The last call has `done == total`.
    fn progress(&self, _work: &str, _done: u64, _total: u64) {}
}

impl Source for Vec<Profile> {
    fn test_count(&self) -> usize {
        self.len()
    }

    fn profile(&self, test: usize, _: ProfileTypes) -> Result<Profile> {
        Ok(self[test].clone())
    }
}

/// Whether a test ran no traced main code. Nothing is known of such a *blank* test: it may have done anything.
/// Where `types` has imported features, those say what it did, even if there are none.
pub fn is_blank(profile: &Profile, types: ProfileTypes) -> bool {
    !types.contains(ProfileType::Imported) && profile.names.classes.iter().all(|class| class.is_test_code)
}

pub(crate) struct Progress<'a> {
    source: &'a dyn Source,
    work: &'a str,
    done: Mutex<u64>,
    total: u64,
}

impl<'a> Progress<'a> {
    pub fn new(source: &'a dyn Source, work: &'a str, total: usize) -> Self {
        Self { source, work, done: Mutex::new(0), total: total as u64 }
    }

    pub fn advance(&self, steps: usize) {
        let mut done = self.done.lock().expect("no reporter panicked");
        *done += steps as u64;
        self.source.progress(self.work, *done, self.total);
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.source.progress(self.work, self.total, self.total);
    }
}
