//! Lazy greedy cover: a test's gain only falls, so it is worked out again only when the test would otherwise win.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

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

pub(crate) trait Coverage {
    fn gain(&self, test: usize) -> u64;
    fn take(&mut self, test: usize);
    fn reset(&mut self);
}

pub(crate) fn cover(coverage: &mut impl Coverage, greedy: &Greedy, mut keep_going: impl FnMut(Pick) -> bool) {
    // The bits of positive floats order as the floats do.
    let score = |test: usize, gain: u64| greedy.seconds.map_or(gain, |seconds| (gain as f64 / seconds[test]).to_bits());
    let mut left: Vec<_> = greedy.candidates.iter().copied().filter(|test| !greedy.given.contains(test)).collect();
    greedy.given.iter().for_each(|&test| coverage.take(test));
    for round in 1.. {
        let mut heap: BinaryHeap<_> = (0..left.len()).map(|rank| (u64::MAX, Reverse(rank))).collect();
        let mut is_picked = vec![false; left.len()];
        while let Some((_, Reverse(rank))) = heap.pop() {
            let (test, gain) = (left[rank], coverage.gain(left[rank]));
            let entry = (score(test, gain), Reverse(rank));
            if gain > 0 && heap.peek().is_some_and(|best| *best > entry) {
                heap.push(entry);
            } else if gain > 0 {
                coverage.take(test);
                is_picked[rank] = true;
                if !keep_going(Pick { test, gain, round }) {
                    return;
                }
            }
        }
        if !greedy.further_rounds {
            return;
        }
        if round > 1 && !is_picked.contains(&true) {
            left.into_iter().all(|test| keep_going(Pick { test, gain: 0, round }));
            return;
        }
        left = left.into_iter().zip(is_picked).filter(|(_, is_picked)| !is_picked).map(|(test, _)| test).collect();
        coverage.reset();
    }
}
