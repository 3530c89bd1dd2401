//! An order in which each test is the least like any before it: farthest first, by Jaccard distance.

use difa_features::FeaturesByMethod;
use fixedbitset::FixedBitSet;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) struct Spread<'a> {
    sightings: &'a FeaturesByMethod,
    candidates: Vec<usize>,
    /// The columns of the tests so far, with how many each has.
    taken: Vec<(FixedBitSet, usize)>,
    /// A distance only falls as tests are taken, so it is worked out again only when its test might win.
    bounds: BinaryHeap<Bound>,
}

/// The greatest wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Bound {
    /// To the nearest of the tests compared, as the bits of a float.
    distance: u64,
    columns: usize,
    rank: Reverse<usize>,
    /// How many of the taken tests it has been compared with.
    compared: usize,
}

impl<'a> Spread<'a> {
    /// Of equally distant `candidates` the one with most columns wins, and then the earlier.
    pub fn new(sightings: &'a FeaturesByMethod, candidates: Vec<usize>, taken: &[usize]) -> Self {
        let bound = |(rank, &test): (usize, &usize)| Bound {
            distance: 1f64.to_bits(),
            columns: sightings.row(test).count(),
            rank: Reverse(rank),
            compared: 0,
        };
        let bounds = candidates.iter().enumerate().map(bound).collect();
        let taken = taken.iter().map(|&test| (columns_of(sightings, test), sightings.row(test).count())).collect();
        Self { sightings, candidates, taken, bounds }
    }

    /// Takes the most distant test that `fits`. One that does not is dropped for good.
    pub fn next(&mut self, fits: impl Fn(usize) -> bool) -> Option<usize> {
        loop {
            let mut bound = self.bounds.pop()?;
            let test = self.candidates[bound.rank.0];
            if !fits(test) {
                continue;
            }
            let own = columns_of(self.sightings, test);
            for (other, other_columns) in &self.taken[bound.compared..] {
                let shared = own.intersection_count(other);
                let either = bound.columns + other_columns - shared;
                bound.distance = bound.distance.min(((either - shared) as f64 / either.max(1) as f64).to_bits());
            }
            bound.compared = self.taken.len();
            if self.bounds.peek().is_none_or(|best| *best < bound) {
                self.taken.push((own, bound.columns));
                return Some(test);
            }
            self.bounds.push(bound);
        }
    }
}

fn columns_of(sightings: &FeaturesByMethod, test: usize) -> FixedBitSet {
    let mut columns = FixedBitSet::with_capacity(sightings.frequencies.len());
    columns.extend(sightings.row(test).map(|column| column as usize));
    columns
}
