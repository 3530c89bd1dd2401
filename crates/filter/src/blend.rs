//! Blend: an order that reveals defects early, chosen by experiment. It sees profiles and durations only.
//!
//! Each set of tests that share a feature is one column, worth the logarithm of its rarity; every profile type is worth
//! the same in all. The first picks are greedy, and halve the worth of what they cover rather than using it up, because
//! one test of a feature often misses its defect. Later picks are each the test farthest from all before it.

use crate::{MAX_EXACT_TESTS, MetricSpace, PairDistances, Reason, generator};
use difa_features::{Matrix, MatrixRow, Presence};
use difa_model::ProfileType;
use rand::Rng;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;

/// The share of the suite that is picked greedily.
const GREEDY_SHARE: f64 = 0.1;
/// Beyond this many cells, the columns that are worth least for their size are sampled.
const MAX_CELLS: f64 = 40e6;

pub struct Blend {
    matrix: Matrix,
    /// By column.
    worth: Vec<f64>,
    /// By test: the first test with the same columns. A blank test repeats no other, and none repeats it.
    first_alike: Vec<usize>,
    /// They grow with the square of the suite, and the greedy picks need none.
    distances: OnceLock<Distances>,
}

struct Distances {
    /// The suite's tests with their distances. Tests in different parts count as far apart.
    parts: Vec<(Vec<usize>, PairDistances)>,
    /// By test: its part, and its position there.
    places: Vec<(usize, usize)>,
}

impl Blend {
    pub fn new(presence: &Presence) -> Self {
        let mut worth = worth(presence);
        let is_sampled = sample_columns(&mut worth, presence.frequencies());
        let row = |test| {
            let columns: Vec<_> = presence.row(test).filter(|&column| worth[column as usize] > 0.0).collect();
            MatrixRow { counts: vec![1; columns.len()], columns }
        };
        let rows = (0..presence.test_count()).into_par_iter().map(row).collect();
        let (types, blanks) = (presence.types().to_vec(), presence.blanks().to_vec());
        let matrix = Matrix { rows, types, blanks, is_sample: presence.is_sample() || is_sampled };
        let mut first_with = FxHashMap::default();
        let first_alike = |(test, row)| if matrix.blanks[test] { test } else { *first_with.entry(row).or_insert(test) };
        let first_alike = matrix.rows.iter().map(|row| &row.columns).enumerate().map(first_alike).collect();
        Self { matrix, worth, first_alike, distances: OnceLock::new() }
    }

    fn distances(&self) -> &Distances {
        self.distances.get_or_init(|| {
            let space = MetricSpace::weighted(&self.matrix, self.worth.clone());
            let parts: Vec<_> =
                space.parts().into_iter().map(|tests| (tests.clone(), space.distances(&tests))).collect();
            let mut places = vec![(0, 0); self.matrix.rows.len()];
            for (part, (tests, _)) in parts.iter().enumerate() {
                tests.iter().enumerate().for_each(|(position, &test)| places[test] = (part, position));
            }
            Distances { parts, places }
        })
    }

    /// Whether features were sampled, or tests split into parts.
    pub fn is_approximate(&self) -> bool {
        self.matrix.is_sample || self.matrix.rows.len() > MAX_EXACT_TESTS
    }

    /// Starts an order of `candidates`, of which the earlier wins a tie. Scores are per unit of `costs`, by test.
    pub(crate) fn order<'a>(&'a self, candidates: Vec<usize>, settled: &[usize], costs: &'a [f64]) -> BlendOrder<'a> {
        let mut order = BlendOrder {
            blend: self,
            costs,
            worth: self.worth.clone(),
            taken_alike: vec![None; self.matrix.rows.len()],
            unmeasured: Vec::new(),
            nearest: vec![(f64::INFINITY, 0); self.matrix.rows.len()],
            greedy_picks_left: (GREEDY_SHARE * self.matrix.rows.len() as f64).ceil() as usize,
            bounds: (0..candidates.len()).map(|rank| (u64::MAX, Reverse(rank))).collect(),
            candidates,
        };
        settled.iter().for_each(|&test| order.take(test));
        order
    }

    /// The sets of two or more tests that blend cannot tell apart.
    pub(crate) fn identical_tests(&self) -> Vec<Vec<usize>> {
        let mut by_row = FxHashMap::<_, Vec<_>>::default();
        self.matrix.rows.iter().enumerate().for_each(|(test, row)| by_row.entry(&row.columns).or_default().push(test));
        let mut identical_tests: Vec<_> = by_row.into_values().filter(|tests| tests.len() > 1).collect();
        identical_tests.sort_unstable();
        identical_tests
    }
}

pub(crate) struct BlendOrder<'a> {
    blend: &'a Blend,
    costs: &'a [f64],
    candidates: Vec<usize>,
    worth: Vec<f64>,
    /// By the first of identical tests: the first of them that was taken.
    taken_alike: Vec<Option<usize>>,
    /// Tests that were taken, and that `nearest` does not know yet.
    unmeasured: Vec<usize>,
    /// By test: the distance to the nearest that was taken, and which that is.
    nearest: Vec<(f64, usize)>,
    greedy_picks_left: usize,
    /// Upper bounds on the candidates' scores, as the bits of floats. Within a stage, scores only fall.
    bounds: BinaryHeap<(u64, Reverse<usize>)>,
}

impl BlendOrder<'_> {
    /// Takes the best test that `fits`. One that does not is dropped for good.
    pub fn next(&mut self, fits: impl Fn(usize) -> bool) -> Option<(usize, Reason)> {
        loop {
            let (_, Reverse(rank)) = self.bounds.pop()?;
            let test = self.candidates[rank];
            if !fits(test) {
                continue;
            }
            let (score, reason) = self.score(test);
            let bound = ((score / self.costs[test]).to_bits(), Reverse(rank));
            if self.bounds.peek().is_none_or(|best| *best < bound) {
                self.take(test);
                return Some((test, if self.blend.matrix.blanks[test] { Reason::Blank } else { reason }));
            }
            self.bounds.push(bound);
        }
    }

    fn score(&mut self, test: usize) -> (f64, Reason) {
        if let Some(taken) = self.taken_alike[self.blend.first_alike[test]] {
            return (0.0, Reason::Repeats { test: taken });
        }
        if self.greedy_picks_left == 0 {
            std::mem::take(&mut self.unmeasured).into_iter().for_each(|taken| self.measure_from(taken));
            let (distance, nearest) = self.nearest[test];
            return (distance, Reason::Farthest { nearest: distance.is_finite().then_some(nearest) });
        }
        let columns = &self.blend.matrix.rows[test].columns;
        (columns.iter().fold(0.0, |sum, &column| sum + self.worth[column as usize]), Reason::RareFeatures)
    }

    fn measure_from(&mut self, test: usize) {
        let Distances { parts, places } = self.blend.distances();
        let ((tests, distances), position) = (&parts[places[test].0], places[test].1);
        for (other_position, &other) in tests.iter().enumerate() {
            // Only tests that repeat another score 0.
            let distance = distances.between(position, other_position).max(f64::MIN_POSITIVE);
            if distance < self.nearest[other].0 {
                self.nearest[other] = (distance, test);
            }
        }
    }

    fn take(&mut self, test: usize) {
        self.taken_alike[self.blend.first_alike[test]].get_or_insert(test);
        self.unmeasured.push(test);
        if self.greedy_picks_left > 0 {
            self.blend.matrix.rows[test].columns.iter().for_each(|&column| self.worth[column as usize] /= 2.0);
            self.greedy_picks_left -= 1;
            if self.greedy_picks_left == 0 {
                self.bounds = self.bounds.drain().map(|(_, rank)| (u64::MAX, rank)).collect();
            }
        }
    }
}

fn worth(presence: &Presence) -> Vec<f64> {
    let tests = presence.test_count() as f64;
    let rarities: Vec<_> =
        presence.frequencies().iter().map(|&frequency| (tests / f64::from(frequency)).ln()).collect();
    let columns = || presence.types().iter().zip(&rarities);
    let mut totals = [0.0; ProfileType::ALL.len()];
    columns().for_each(|(types, rarity)| types.iter().for_each(|kind| totals[kind as usize] += rarity));
    let share = |rarity: f64, kind: ProfileType| if rarity > 0.0 { rarity / totals[kind as usize] } else { 0.0 };
    columns().map(|(types, &rarity)| types.iter().map(|kind| share(rarity, kind)).sum()).collect()
}

/// Keeps each column with a chance in proportion to its worth per cell, and raises its worth to make up for the rest.
/// Says whether there were too many cells to keep them all.
fn sample_columns(worth: &mut [f64], frequencies: &[u32]) -> bool {
    let cells = |rate: f64| -> f64 {
        worth.iter().zip(frequencies).map(|(worth, &frequency)| (rate * worth).min(frequency.into())).sum()
    };
    if cells(f64::MAX) <= MAX_CELLS {
        return false;
    }
    let mut rate = MAX_CELLS / worth.iter().sum::<f64>();
    while cells(rate * 1.25) <= MAX_CELLS {
        rate *= 1.25;
    }
    let mut generator = generator(0, 0);
    for (worth, &frequency) in worth.iter_mut().zip(frequencies) {
        let chance = (rate * *worth / f64::from(frequency)).min(1.0);
        *worth = if generator.random_bool(chance) { *worth / chance } else { 0.0 };
    }
    true
}
