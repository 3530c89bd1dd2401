use crate::greedy::{self, Coverage};
use crate::{Greedy, Matrix, Pick};
use difa_model::ProfileTypes;
use std::collections::BTreeMap;

/// Which tests have which merged features. Those that the same tests have are folded into one weighted column.
#[derive(Clone, Debug, PartialEq)]
pub struct Presence {
    rows: Vec<Vec<u32>>,
    weights: Vec<u32>,
    types: Vec<ProfileTypes>,
    frequencies: Vec<u32>,
    is_sample: bool,
}

impl Presence {
    pub fn of(matrix: &Matrix) -> Self {
        let mut columns = vec![Vec::new(); matrix.types.len()];
        for (test, row) in matrix.rows.iter().enumerate() {
            row.columns.iter().for_each(|&column| columns[column as usize].push(test));
        }
        let mut folded = BTreeMap::<_, (u32, ProfileTypes)>::new();
        for (tests, &types) in columns.into_iter().zip(&matrix.types) {
            let column = folded.entry(tests).or_default();
            *column = (column.0 + 1, column.1.union(types));
        }
        let mut rows = vec![Vec::new(); matrix.rows.len()];
        for (column, tests) in folded.keys().enumerate() {
            tests.iter().for_each(|&test| rows[test].push(column as u32));
        }
        let (weights, types) = folded.values().copied().unzip();
        let frequencies = folded.keys().map(|tests| tests.len() as u32).collect();
        Self { rows, weights, types, frequencies, is_sample: matrix.is_sample }
    }

    pub fn test_count(&self) -> usize {
        self.rows.len()
    }

    /// A test's columns, ascending.
    pub fn row(&self, test: usize) -> impl Iterator<Item = u32> + '_ {
        self.rows[test].iter().copied()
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

    /// Picks tests greedily, best first, and hands each to `keep_going` until that says no.
    pub fn cover(&self, greedy: &Greedy, keep_going: impl FnMut(Pick) -> bool) {
        greedy::cover(&mut Uncovered { presence: self, weights: self.weights.clone() }, greedy, keep_going);
    }

    /// How many merged features each of `tests` adds to those before it.
    pub fn gains(&self, tests: &[usize]) -> Vec<u64> {
        let mut uncovered = Uncovered { presence: self, weights: self.weights.clone() };
        tests.iter().map(|&test| (uncovered.gain(test), uncovered.take(test)).0).collect()
    }
}

struct Uncovered<'a> {
    presence: &'a Presence,
    weights: Vec<u32>,
}

impl Coverage for Uncovered<'_> {
    fn gain(&self, test: usize) -> u64 {
        self.presence.row(test).map(|column| u64::from(self.weights[column as usize])).sum()
    }

    fn take(&mut self, test: usize) {
        self.presence.row(test).for_each(|column| self.weights[column as usize] = 0);
    }

    fn reset(&mut self) {
        self.weights.clone_from(&self.presence.weights);
    }
}
