use crate::bits::{Bits, Row};
use crate::fingerprint::{Fingerprint, WordSums};
use crate::greedy::{CoverState, Rows};
use crate::{Greedy, Matrix, Pick};
use difa_model::ProfileTypes;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// The low bits of a column's fingerprint count its tests.
const FREQUENCY_BITS: usize = 24;

/// Which tests have which merged features. Those that the same tests have are folded into one weighted column.
#[derive(Clone, Debug, PartialEq)]
pub struct Presence {
    rows: Rows,
    weights: Vec<u32>,
    types: Vec<ProfileTypes>,
    frequencies: Vec<u32>,
    is_sample: bool,
    blanks: Vec<bool>,
}

struct FoldedColumn {
    first_column: u32,
    weight: u32,
    types: ProfileTypes,
    frequency: u32,
}

impl Presence {
    pub fn of(matrix: &Matrix) -> Self {
        let rows = matrix.rows.iter().map(|row| Row::of_list(row.columns.clone(), matrix.types.len()));
        Self::fold(rows.collect(), &matrix.types, matrix.is_sample, &matrix.blanks)
    }

    pub(crate) fn fold(mut rows: Vec<Row>, types: &[ProfileTypes], is_sample: bool, blanks: &[bool]) -> Self {
        let mut by_pattern = FxHashMap::default();
        for ((column, &types), pattern) in (0..).zip(types).zip(patterns(&rows, types.len())) {
            let frequency = (pattern.0[0] % (1 << FREQUENCY_BITS)) as u32;
            let folded =
                by_pattern.entry(pattern).or_insert(FoldedColumn { first_column: column, weight: 0, types, frequency });
            (folded.weight, folded.types) = (folded.weight + 1, folded.types.union(types));
        }
        let mut folded: Vec<_> = by_pattern.into_values().collect();
        folded.sort_unstable_by_key(|column| (Reverse(column.weight), column.first_column));
        let (mut firsts, mut renumbered) = (Bits::empty(types.len()), vec![0; types.len()]);
        for (column, number) in folded.iter().zip(0..) {
            firsts.insert(column.first_column);
            renumbered[column.first_column as usize] = number;
        }
        rows.par_iter_mut().for_each(|row| {
            *row = Row::of_list(firsts.common(row).iter().map(|&old| renumbered[old as usize]).collect(), folded.len());
            if let Row::List(columns) = row {
                columns.sort_unstable();
            }
        });
        let weights: Vec<_> = folded.iter().map(|column| column.weight).collect();
        Self {
            rows: Rows::new(
                rows.into(),
                folded.len(),
                weights.iter().copied().take_while(|&weight| weight > 1).collect(),
            ),
            weights,
            types: folded.iter().map(|column| column.types).collect(),
            frequencies: folded.iter().map(|column| column.frequency).collect(),
            is_sample,
            blanks: blanks.to_vec(),
        }
    }

    pub fn test_count(&self) -> usize {
        self.rows.by_test.len()
    }

    /// A test's columns, ascending.
    pub fn row(&self, test: usize) -> impl Iterator<Item = u32> + '_ {
        self.rows.by_test[test].iter()
    }

    /// By column: how many merged features it stands for.
    pub fn weights(&self) -> &[u32] {
        &self.weights
    }

    /// By column: the types of those features.
    pub fn types(&self) -> &[ProfileTypes] {
        &self.types
    }

    /// By column: how many tests have it.
    pub fn frequencies(&self) -> &[u32] {
        &self.frequencies
    }

    /// Whether the columns are a uniform sample, so that a cover of them may lose features.
    pub fn is_sample(&self) -> bool {
        self.is_sample
    }

    /// By test: see [`is_blank`](crate::is_blank).
    pub fn blanks(&self) -> &[bool] {
        &self.blanks
    }

    /// Picks tests greedily, best first, and hands each to `keep_going` until that says no.
    pub fn cover(&self, greedy: &Greedy, keep_going: impl FnMut(Pick) -> bool) {
        let mut uncovered = Bits::full(self.rows.width);
        for &test in greedy.given {
            uncovered.take(&self.rows.by_test[test]);
        }
        CoverState::new(greedy, self.test_count(), keep_going).finish(&self.rows, uncovered);
    }

    /// How many merged features each of `tests` adds to those before it.
    pub fn gains(&self, tests: &[usize]) -> Vec<u64> {
        let mut uncovered = Bits::full(self.rows.width);
        let take = |&test: &usize| {
            let (_, gain) = self.rows.weigh(&self.rows.by_test[test], &uncovered);
            uncovered.take(&self.rows.by_test[test]);
            gain
        };
        tests.iter().map(take).collect()
    }
}

/// By column: a fingerprint of the tests that have it.
fn patterns(rows: &[Row], width: usize) -> Vec<Fingerprint> {
    assert!(rows.len() < 1 << FREQUENCY_BITS, "a suite has fewer than 16 million tests");
    let weight = |test| {
        let Fingerprint([first, second]) = Fingerprint::of_test(test);
        Fingerprint([first << FREQUENCY_BITS | 1, second])
    };
    let (mut patterns, mut dense_rows) = (vec![Fingerprint::ZERO; width], Vec::new());
    for (row, weight) in rows.iter().zip((0..).map(weight)) {
        match row {
            Row::List(columns) => columns.iter().for_each(|&column| patterns[column as usize] += weight),
            Row::Bits(bits) => dense_rows.push((bits, weight)),
        }
    }
    patterns.par_chunks_mut(64).enumerate().for_each(|(at, patterns)| {
        let mut sums = WordSums::ZERO;
        sums.add(&dense_rows.iter().map(|&(bits, weight)| (bits.0[at], weight)).collect::<Vec<_>>());
        patterns.iter_mut().zip(sums.iter()).for_each(|(pattern, sum)| *pattern += sum);
    });
    patterns
}
