//! Another tool's profiles, as far as they have been read.

use crate::limits::{MAX_COUNTS, MAX_TESTS};
use anyhow::{Result, anyhow, ensure};
use az::StrictAs;
use difa_model::{NamedCounts, one_line};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

#[derive(Default)]
pub struct Imported {
    features: IndexSet<String, FxBuildHasher>,
    /// A feature may recur within a test.
    tests: IndexMap<String, Vec<(u32, u64)>, FxBuildHasher>,
    counts: u64,
}

impl Imported {
    pub fn test_count(&self) -> usize {
        self.tests.len()
    }

    pub fn feature_count(&self) -> usize {
        self.features.len()
    }

    pub(super) fn name(&self, test: usize) -> &str {
        self.tests.get_index(test).expect("the test is there").0
    }

    /// Each once, with the sum of its counts.
    pub(super) fn features(&self, test: usize) -> NamedCounts {
        let mut cells = self.tests[test].clone();
        cells.sort_unstable();
        let sum = |cells: &[(u32, u64)]| cells.iter().map(|cell| cell.1).fold(0, u64::saturating_add);
        cells.chunk_by(|a, b| a.0 == b.0).map(|same| (&self.features[same[0].0 as usize], sum(same))).collect()
    }

    /// The number of the test, which is added if it is new.
    pub(super) fn test(&mut self, name: &str) -> Result<usize> {
        let test =
            self.tests.get_index_of(name).unwrap_or_else(|| self.tests.insert_full(name.to_owned(), Vec::new()).0);
        ensure!(test < MAX_TESTS, "this is past the limit of {MAX_TESTS} tests: import it in parts");
        Ok(test)
    }

    pub(super) fn add(&mut self, test: usize, feature: &str, count: u64) -> Result<()> {
        if count > 0 {
            self.counts += 1;
            ensure!(self.counts <= MAX_COUNTS, "this is past the limit of {MAX_COUNTS} counts: import it in parts");
            let known = self.features.get_index_of(feature);
            let feature = known.unwrap_or_else(|| self.features.insert_full(feature.to_owned()).0);
            self.tests[test].push((feature.strict_as::<u32>(), count));
        }
        Ok(())
    }
}

/// Takes `3.0` and `3,00` as data tools write them, but not `3.000`, which is three thousand to many.
pub(super) fn whole_number(text: &str) -> Result<u64> {
    let digits = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
    digits.parse().map_err(|_| anyhow!("`{}` is not a count: write a whole number in plain digits", one_line(text)))
}
