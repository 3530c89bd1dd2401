//! The sets of tests that run each line, at a size that a page can hold.

use crate::contents::TestSet;
use az::StrictAs;
use indexmap::IndexSet;
use roaring::RoaringBitmap;
use std::hash::{Hash, Hasher};

/// How many tests all the sets list together, at two or three bytes each. The longest lists are cut to fit.
const LISTED_TESTS: u64 = 1_500_000;
const SHORTEST_CUT: u64 = 20;

/// Most lines are run by the same tests as some other.
#[derive(Default)]
pub struct TestSets(IndexSet<Key>);

#[derive(PartialEq, Eq)]
struct Key(RoaringBitmap);

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().fold(0u64, |sum, test| sum.wrapping_mul(0x9e37_79b9).wrapping_add(test.into())).hash(state);
    }
}

impl TestSets {
    pub fn number(&mut self, tests: RoaringBitmap) -> usize {
        self.0.insert_full(Key(tests)).0
    }

    /// A list that is cut keeps the tests of the earliest of the `preferred` sets.
    pub fn finish(self, preferred: [RoaringBitmap; 2]) -> Vec<TestSet> {
        let sizes: Vec<_> = self.0.iter().map(|Key(tests)| tests.len()).collect();
        let fits = |&cut: &u64| sizes.iter().map(|&size| size.min(cut)).sum::<u64>() <= LISTED_TESTS;
        let cuts = Vec::from_iter(SHORTEST_CUT..=sizes.iter().copied().fold(SHORTEST_CUT, u64::max));
        let cut = cuts[cuts.partition_point(fits).saturating_sub(1)].strict_as::<usize>();
        let listed = |Key(tests): Key| {
            let [first, second] = preferred.each_ref().map(|preferred| &tests & preferred);
            let (rest, second) = (&tests - &first - &second, second - &first);
            let mut listed: Vec<_> = first.iter().chain(&second).chain(&rest).take(cut).collect();
            listed.sort_unstable();
            let steps = listed.iter().scan(0, |last, &test| Some(test - std::mem::replace(last, test))).collect();
            TestSet { count: tests.len(), steps }
        };
        self.0.into_iter().map(listed).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lists_of_a_large_suite_are_cut_and_keep_the_preferred_tests() {
        let mut sets = TestSets::default();
        assert_eq!([0, 0, 1].map(|first| sets.number((first..3).collect())), [0, 0, 1]);
        for first in 0..100 {
            sets.number((first..20_000).collect());
        }
        let sets = sets.finish([[19_999].into(), [19_998, 19_999].into()]);
        assert_eq!((sets[1].count, &sets[1].steps[..]), (2, &[1, 1][..]));
        assert_eq!((sets[2].count, sets[2].steps.len(), sets[2].steps.iter().sum()), (20_000, 14_999, 19_999));
    }
}
