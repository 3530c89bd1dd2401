//! Lazy greedy cover: a test's gain only falls, so it is worked out again only when the test would otherwise win.

use crate::bits::{Bits, Row};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::sync::Arc;

/// Fewer tests than this are weighed faster than another thread wakes.
const TESTS_A_THREAD: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct Greedy<'a> {
    /// The tests that may be picked. Of two that are equally good the earlier wins, so shuffle them by the seed.
    pub candidates: &'a [usize],
    /// Tests whose features count as covered in the first round. They are never picked.
    pub given: &'a [usize],
    /// By test, and positive. With these, the best test is the one that gains most per second.
    pub seconds: Option<&'a [f64]>,
    /// Whether to go on past full coverage, covering all features anew with the tests that are left, until none is.
    pub further_rounds: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    pub test: usize,
    /// Merged features that no earlier test of the round has. Zero only for a test without features.
    pub gain: u64,
    /// From 1.
    pub round: u32,
}

/// The state of a cover between its picks.
pub(crate) struct CoverState<'a, F> {
    greedy: &'a Greedy<'a>,
    keep_going: F,
    is_taken: Vec<bool>,
    pub round: u32,
    picked_in_round: bool,
    is_stopped: bool,
}

impl<'a, F: FnMut(Pick) -> bool> CoverState<'a, F> {
    pub fn new(greedy: &'a Greedy, test_count: usize, keep_going: F) -> Self {
        let mut is_taken = vec![false; test_count];
        greedy.given.iter().for_each(|&test| is_taken[test] = true);
        Self { greedy, keep_going, is_taken, round: 1, picked_in_round: false, is_stopped: false }
    }

    /// The candidates that are still to be had, in their order.
    pub fn left(&self) -> Vec<usize> {
        self.greedy.candidates.iter().copied().filter(|&test| !self.is_taken[test]).collect()
    }

    pub fn pick(&mut self, test: usize, gain: u64) -> ControlFlow<()> {
        (self.is_taken[test], self.picked_in_round) = (true, true);
        self.is_stopped = !(self.keep_going)(Pick { test, gain, round: self.round });
        if self.is_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// Ends a round, and says whether another is to follow.
    pub fn next_round(&mut self) -> bool {
        if self.is_stopped || !self.greedy.further_rounds {
            return false;
        }
        if !std::mem::take(&mut self.picked_in_round) && self.round > 1 {
            let _ = self.left().into_iter().try_for_each(|featureless| self.pick(featureless, 0));
            return false;
        }
        self.round += 1;
        true
    }

    /// Covers `rows` in this round and in all that follow.
    pub fn finish(mut self, rows: &Rows, mut uncovered: Bits) {
        loop {
            let _ = Round::new(rows, uncovered, self.left(), self.greedy)
                .try_for_each(|(test, gain)| self.pick(test, gain));
            if !self.next_round() {
                return;
            }
            uncovered = Bits::full(rows.width);
        }
    }
}

/// The columns of each test, and what they are worth.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rows {
    pub by_test: Arc<Vec<Row>>,
    pub width: usize,
    /// By column, descending. Columns past the end weigh 1.
    pub weights: Vec<u32>,
    /// By test: the weight of its columns.
    totals: Vec<u64>,
}

impl Rows {
    pub fn new(by_test: Arc<Vec<Row>>, width: usize, weights: Vec<u32>) -> Self {
        let mut rows = Self { by_test, width, weights, totals: Vec::new() };
        let all = Bits::full(width);
        rows.totals = rows.by_test.par_iter().map(|row| rows.weigh(row, &all).1).collect();
        rows
    }

    /// The number and the weight of the columns of `row` that are in `uncovered`.
    pub fn weigh(&self, row: &Row, uncovered: &Bits) -> (u64, u64) {
        let columns = uncovered.count_common(row);
        let beyond_one = |column: u32| self.weights.get(column as usize).map_or(0, |weight| u64::from(weight - 1));
        let extra = match row {
            _ if self.weights.is_empty() => 0,
            Row::List(list) => {
                list.iter().map(|&column| beyond_one(column) * u64::from(uncovered.contains(column))).sum()
            }
            Row::Bits(bits) => extra_weight(&bits.0, &uncovered.0, &self.weights),
        };
        (columns, columns + extra)
    }
}

#[multiversion::multiversion(targets("x86_64+popcnt+bmi1"))]
fn extra_weight(row: &[u64], uncovered: &[u64], weights: &[u32]) -> u64 {
    let of_word = |((row, uncovered), weights): ((&u64, &u64), &[u32])| match row & uncovered {
        0 => 0,
        word if weights.get(63) == Some(&weights[0]) => u64::from(word.count_ones()) * u64::from(weights[0] - 1),
        word => crate::bits::ones(word).filter_map(|bit| weights.get(bit)).map(|&weight| u64::from(weight - 1)).sum(),
    };
    row.iter().zip(uncovered).zip(weights.chunks(64)).map(of_word).sum()
}

/// Yields tests with their gains, best first, until none gains anything.
pub(crate) struct Round<'a> {
    rows: &'a Rows,
    uncovered: Bits,
    seconds: Option<&'a [f64]>,
    candidates: Vec<Candidate>,
    /// Upper bounds on the candidates' scores, each with its position.
    bounds: BinaryHeap<(u64, Reverse<usize>)>,
    picks: usize,
}

#[derive(Default)]
struct Candidate {
    test: usize,
    gain: u64,
    /// How many picks there had been when `gain` was worked out.
    weighed_at: Option<usize>,
    /// What was last uncovered of the row, once that is much smaller.
    remainder: Option<Row>,
}

impl Candidate {
    fn row<'a>(&'a self, rows: &'a Rows) -> &'a Row {
        self.remainder.as_ref().unwrap_or(&rows.by_test[self.test])
    }

    fn weigh(&mut self, rows: &Rows, uncovered: &Bits) {
        let row = self.row(rows);
        let (columns, gain) = rows.weigh(row, uncovered);
        // A byte of bits is weighed faster than a byte of a list.
        if 4 * columns * if matches!(row, Row::Bits(_)) { 16 } else { 4 } <= row.bytes() {
            self.remainder = Some(Row::List(uncovered.common(row)));
        }
        self.gain = gain;
    }
}

impl<'a> Round<'a> {
    pub fn new(rows: &'a Rows, uncovered: Bits, tests: Vec<usize>, greedy: &Greedy<'a>) -> Self {
        let bound =
            |(&test, position): (&usize, _)| (score(rows.totals[test], test, greedy.seconds), Reverse(position));
        let bounds = tests.iter().zip(0..).map(bound).collect();
        let candidates = tests.into_iter().map(|test| Candidate { test, ..Candidate::default() }).collect();
        Self { rows, uncovered, seconds: greedy.seconds, candidates, bounds, picks: 0 }
    }

    /// What the rows would take if they held only the columns that are still uncovered.
    pub fn uncovered_bytes(&self) -> u64 {
        let width = self.uncovered.0.iter().map(|word| word.count_ones() as usize).sum();
        let cells = self.candidates.iter().map(|candidate| self.uncovered.count_common(candidate.row(self.rows)));
        cells.map(|cells| Row::bytes_for(cells, width)).sum()
    }

    /// Weighs the `count` candidates that may be best, and drops those that gain nothing.
    fn weigh_best(&mut self, count: usize) {
        let positions = std::iter::from_fn(|| self.bounds.pop()).take(count).map(|(_, Reverse(position))| position);
        let mut batch: Vec<_> = positions.map(|at| (at, std::mem::take(&mut self.candidates[at]))).collect();
        let weigh = |(_, candidate): &mut (usize, Candidate)| candidate.weigh(self.rows, &self.uncovered);
        batch.par_iter_mut().with_min_len(TESTS_A_THREAD).for_each(weigh);
        for (position, candidate) in batch {
            if candidate.gain > 0 {
                self.bounds.push((score(candidate.gain, candidate.test, self.seconds), Reverse(position)));
            }
            self.candidates[position] = Candidate { weighed_at: Some(self.picks), ..candidate };
        }
    }
}

impl Iterator for Round<'_> {
    type Item = (usize, u64);

    fn next(&mut self) -> Option<(usize, u64)> {
        let mut weighed = 0;
        loop {
            let &(_, Reverse(position)) = self.bounds.peek()?;
            let best = &self.candidates[position];
            if best.weighed_at == Some(self.picks) {
                self.bounds.pop();
                self.uncovered.take(best.row(self.rows));
                self.picks += 1;
                return Some((best.test, best.gain));
            }
            // Batches grow with the search, so that threads have work and little of it is needless.
            let count = 1 + weighed / 4;
            self.weigh_best(count);
            weighed += count;
        }
    }
}

fn score(gain: u64, test: usize, seconds: Option<&[f64]>) -> u64 {
    // The bits of positive floats order as the floats do.
    seconds.map_or(gain, |seconds| (gain as f64 / seconds[test]).to_bits())
}
