//! The few kept tests that between them have a dropped test's features.
//!
//! Any such set needs a test with the rarest feature, so each step tries only some tests of the rarest that is left.
//! The work for one test then does not grow with the number of kept tests.

use difa_features::Presence;
use difa_model::ProfileTypes;
use rayon::prelude::*;
use roaring::RoaringBitmap;
use std::cmp::Reverse;

const MOST_TRIED: usize = 32;
/// How many tests to try are remembered for all features together.
const REMEMBERED: usize = 1 << 25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StandIn {
    pub test: usize,
    /// How many of the dropped test's features it stands in for. Each feature counts for one stand-in.
    pub features: u64,
}

pub(crate) struct KeptFeatures<'a> {
    presence: &'a Presence,
    /// Each kept test with its columns.
    rows: Vec<(usize, RoaringBitmap)>,
    /// By column: how many kept tests have it.
    counts: Vec<u32>,
    /// By column, `tried` places each: the first positions in `rows` that have it.
    holders: Vec<u32>,
    tried: usize,
}

impl<'a> KeptFeatures<'a> {
    pub fn new(presence: &'a Presence, kept: &[usize]) -> Self {
        let rows: Vec<_> = kept.par_iter().map(|&test| (test, columns(presence.row(test)))).collect();
        let width = presence.weights().len();
        let tried = (REMEMBERED / width.max(1)).clamp(2, MOST_TRIED);
        let (mut counts, mut holders) = (vec![0; width], vec![0; width * tried]);
        for ((_, row), at) in rows.iter().zip(0..) {
            for column in row.iter().map(|column| column as usize) {
                if (counts[column] as usize) < tried {
                    holders[column * tried + counts[column] as usize] = at;
                }
                counts[column] += 1;
            }
        }
        Self { presence, rows, counts, holders, tried }
    }

    pub fn total(&self, test: usize) -> u64 {
        self.weigh(self.presence.row(test))
    }

    /// How many of a test's features exactly `holders` kept tests have, and their types.
    pub fn held_by(&self, test: usize, holders: u32) -> (u64, ProfileTypes) {
        let held = || self.presence.row(test).filter(|&column| self.counts[column as usize] == holders);
        let types = held().map(|column| self.presence.types()[column as usize]);
        (self.weigh(held()), types.fold(ProfileTypes::NONE, ProfileTypes::union))
    }

    /// They have every feature of `test` that any kept test has. Those that have most come first.
    pub fn stand_ins(&self, test: usize) -> Vec<StandIn> {
        let wanted = columns(self.presence.row(test).filter(|&column| self.counts[column as usize] > 0));
        let (mut left, mut picks) = (wanted.clone(), Vec::new());
        while let Some(rarest) = left.iter().map(|column| column as usize).min_by_key(|&column| self.counts[column]) {
            let holders = &self.holders[rarest * self.tried..][..self.tried.min(self.counts[rarest] as usize)];
            let best = self.best_of(holders, &left);
            left -= &self.rows[best as usize].1;
            picks.push(best);
        }
        // Going over the picks again, largest first, finds those that later ones made needless.
        let (mut left, mut stand_ins) = (wanted, Vec::new());
        while !left.is_empty() {
            let (test, row) = &self.rows[self.best_of(&picks, &left) as usize];
            stand_ins.push(StandIn { test: *test, features: self.weigh(&left & row) });
            left -= row;
        }
        stand_ins.sort_by_key(|stand_in| Reverse(stand_in.features));
        stand_ins
    }

    /// Of equals, the smallest is most like the dropped test.
    fn best_of(&self, candidates: &[u32], wanted: &RoaringBitmap) -> u32 {
        let merit = |&at: &u32| {
            let row = &self.rows[at as usize].1;
            (Reverse(row.intersection_len(wanted)), row.len())
        };
        candidates.iter().copied().min_by_key(merit).expect("a kept test has each wanted column")
    }

    fn weigh(&self, columns: impl IntoIterator<Item = u32>) -> u64 {
        columns.into_iter().map(|column| u64::from(self.presence.weights()[column as usize])).sum()
    }
}

fn columns(ascending: impl Iterator<Item = u32>) -> RoaringBitmap {
    RoaringBitmap::from_sorted_iter(ascending).expect("a row is ascending")
}

#[cfg(test)]
mod tests {
    use super::*;
    use difa_features::{Matrix, MatrixRow};

    #[test]
    fn stand_ins_have_all_that_is_not_lost_and_the_nearest_of_equals_is_preferred() {
        let rows: [&[u32]; 6] = [&[0, 1, 2, 3, 6], &[0, 1], &[4], &[0, 1, 2, 4, 5], &[0, 1], &[]];
        let rows = rows.map(|columns| MatrixRow { columns: columns.into(), counts: vec![1; columns.len()] }).into();
        let matrix = Matrix { rows, types: vec![ProfileTypes::NONE; 7], is_sample: false, blanks: vec![false; 6] };
        let presence = Presence::of(&matrix);
        let kept = KeptFeatures::new(&presence, &[0, 1, 2]);
        assert_eq!(kept.stand_ins(3), [StandIn { test: 0, features: 3 }, StandIn { test: 2, features: 1 }]);
        assert_eq!((kept.total(3), kept.held_by(3, 0).0), (5, 1));
        assert_eq!(kept.stand_ins(4), [StandIn { test: 1, features: 2 }]);
        assert_eq!(kept.stand_ins(5), []);
    }
}
