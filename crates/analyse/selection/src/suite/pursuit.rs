//! Failure pursuit: a sample of the clusters, and then the neighbours of each failure.

use crate::suite::{Clustering, Suite};
use crate::techniques::{Budget, Choice, Selector, next_audits};
use anyhow::Result;

/// How many of a failure's nearest tests are audited when the user does not say.
pub const PURSUED_NEIGHBOURS: usize = 5;

pub struct Pursuit<'a> {
    pub suite: &'a Suite,
    pub clustering: Clustering,
}

impl Pursuit<'_> {
    /// One test from each of `count` clusters.
    pub fn first_sample(&self, count: Budget, seed: u64) -> Result<Vec<Choice>> {
        let hierarchy = self.clustering.hierarchy(self.suite, &self.suite.features()?, 0)?;
        let seconds = vec![0.0; self.suite.tests.len()];
        let mut selector = Selector::new(&seconds, Some(count), seed);
        selector.by_cluster(&hierarchy, Some(1));
        Ok(selector.finish())
    }

    /// The tests to audit, each with the failure that it is near. `has_failed` is by test, for those that were audited.
    pub fn next(&self, has_failed: &[Option<bool>], neighbours: usize) -> Result<Vec<(usize, usize)>> {
        let hierarchy = self.clustering.hierarchy(self.suite, &self.suite.features()?, neighbours)?;
        let failures: Vec<_> = (0..has_failed.len()).filter(|&test| has_failed[test] == Some(true)).collect();
        let mut is_audited: Vec<_> = has_failed.iter().map(Option::is_some).collect();
        Ok(next_audits(&hierarchy, &failures, &mut is_audited))
    }
}
