//! Counts by target and set.
//!
//! A long test has millions, and in a hash table each would miss the processor's caches. So they are listed as they come,
//! and packed in sorted runs, where a row takes a few bytes.

use crate::hashing::spread;
use crate::sets::interned::Set;
use az::WrappingAs;
use itertools::Itertools;

const ROWS_IN_A_RUN: usize = 1 << 18;
const RECENT_BITS: u32 = 11;
/// Runs repeat each other's keys, so they are merged when they have grown by this factor.
const GROWTH_BETWEEN_MERGES: usize = 3;

/// A set above a target, and a count.
type Row = (u64, u64);

/// Rows in the order of their keys, each key once: postcard of how far the key is past the last, and of the count.
#[derive(Default)]
struct Run(Vec<u8>);

impl Run {
    /// Adds up the sorted rows that have one key.
    fn of(rows: impl Iterator<Item = Row>) -> Self {
        let sums = rows.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1.wrapping_add(b.1))) } else { Err((a, b)) });
        let (mut bytes, mut last) = (Vec::new(), 0);
        for (key, count) in sums.filter(|&(_, count)| count != 0) {
            let step = key - std::mem::replace(&mut last, key);
            bytes = postcard::to_extend(&(step, count), bytes).expect("numbers serialise");
        }
        bytes.shrink_to_fit();
        Self(bytes)
    }

    fn rows(&self) -> impl Iterator<Item = Row> {
        let (mut rest, mut key) = (&self.0[..], 0);
        std::iter::from_fn(move || {
            let ((step, count), after): (Row, _) = postcard::take_from_bytes(rest).ok()?;
            (rest, key) = (after, key + step);
            Some((key, count))
        })
    }
}

#[derive(Default)]
pub struct SetCounts {
    /// The first is what the last merge gave.
    runs: Vec<Run>,
    run_bytes: usize,
    unsorted: Vec<Row>,
    /// By hash, as most counts are for a key that had one a moment ago.
    recent: Vec<Row>,
}

impl SetCounts {
    /// Counts wrap, so that one can be taken back.
    #[inline]
    pub fn add(&mut self, target: u32, set: Set, count: u64) {
        if self.recent.is_empty() {
            self.recent.resize(1 << RECENT_BITS, (0, 0));
        }
        let key = u64::from(set) << 32 | u64::from(target);
        let recent = &mut self.recent[(spread(key) >> (64 - RECENT_BITS)) as usize];
        if recent.0 == key {
            return recent.1 = recent.1.wrapping_add(count);
        }
        let displaced = std::mem::replace(recent, (key, count));
        self.unsorted.extend((displaced.1 != 0).then_some(displaced));
        if self.unsorted.len() >= ROWS_IN_A_RUN {
            self.pack();
            if self.run_bytes > GROWTH_BETWEEN_MERGES * self.runs[0].0.len() {
                self.merge();
            }
        }
    }

    #[inline(never)]
    fn pack(&mut self) {
        self.unsorted.sort_unstable_by_key(|&(key, _)| key);
        self.run_bytes += self.runs.push_mut(Run::of(self.unsorted.drain(..))).0.len();
    }

    #[inline(never)]
    fn merge(&mut self) {
        let merged = Run::of(self.runs.iter().map(Run::rows).kmerge_by(|a, b| a.0 < b.0));
        (self.run_bytes, self.runs) = (merged.0.len(), vec![merged]);
    }

    pub fn finish(&mut self) {
        self.unsorted.extend(std::mem::take(&mut self.recent).into_iter().filter(|&(_, count)| count != 0));
        self.pack();
        if self.runs.len() > 1 {
            self.merge();
        }
        self.unsorted = Vec::new();
    }

    /// Targets, sets and counts, once it is finished.
    pub fn rows(&self) -> impl Iterator<Item = (u32, Set, u64)> {
        self.runs.iter().flat_map(Run::rows).map(|(key, count)| (key.wrapping_as(), (key >> 32) as Set, count))
    }

    pub fn bytes(&self) -> usize {
        self.run_bytes + self.unsorted.capacity() * size_of::<Row>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng};
    use std::collections::BTreeMap;

    #[test]
    fn rows_are_the_sums_of_what_was_added() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        let (mut counts, mut expected) = (SetCounts::default(), BTreeMap::new());
        for step in 0..1_200_000 {
            let (target, set) = (random.random_range(0..20), random.random_range(0..=step / 400));
            let count = if step % 5 == 0 { 1u64.wrapping_neg() } else { 1 };
            counts.add(target, set, count);
            expected.entry((set, target)).and_modify(|sum: &mut u64| *sum = sum.wrapping_add(count)).or_insert(count);
        }
        counts.finish();
        expected.retain(|_, count| *count != 0);
        assert!(counts.rows().eq(expected.into_iter().map(|((set, target), count)| (target, set, count))));
    }
}
