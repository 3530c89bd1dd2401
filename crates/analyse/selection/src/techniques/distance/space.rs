//! A suite's rows, scaled for a metric.

use super::metric::Metric;
use difa_features::{Matrix, MatrixRow};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A suite under a metric.
pub struct MetricSpace<'a> {
    pub(super) rows: &'a [MatrixRow],
    /// By test: whether nothing is known of it, so that its distances mean nothing.
    pub(crate) blanks: &'a [bool],
    pub(super) metric: Metric,
    /// By column: what its counts are multiplied by.
    pub(super) scales: Vec<f64>,
    /// By column: its least count. Taking it off before scaling keeps the precision of large counts that differ little.
    pub(super) floors: Vec<u64>,
    /// By column: its largest scaled count.
    pub(super) largest: Vec<f64>,
}

impl<'a> MetricSpace<'a> {
    pub fn new(matrix: &'a Matrix, metric: Metric) -> Self {
        let mut extents = vec![(0, u64::MAX, 0); matrix.types.len()];
        for (column, count) in matrix.rows.iter().flat_map(cells) {
            let (tests, least, most) = &mut extents[column];
            (*tests, *least, *most) = (*tests + 1, count.min(*least), count.max(*most));
        }
        let floor = |&(tests, least, _): &(usize, u64, u64)| if tests < matrix.rows.len() { 0 } else { least };
        let scale = |extent: &(usize, u64, u64)| match metric {
            Metric::Proportional | Metric::ProportionalBinary => 1.0 / (extent.2 - floor(extent)).max(1) as f64,
            _ => 1.0,
        };
        let scales: Vec<_> = extents.iter().map(scale).collect();
        let largest = extents.iter().zip(&scales).map(|(extent, scale)| extent.2 as f64 * scale).collect();
        Self {
            rows: &matrix.rows,
            blanks: &matrix.blanks,
            metric,
            scales,
            floors: extents.iter().map(floor).collect(),
            largest,
        }
    }

    pub fn test_count(&self) -> usize {
        self.rows.len()
    }

    /// The distance from `origin` to each of `tests`.
    pub fn distances_from(&self, origin: usize, tests: &[usize]) -> Vec<f64> {
        let origin = &self.rows[origin];
        let mut values = vec![0.0; self.scales.len()];
        self.values(origin).for_each(|(column, value)| values[column] = value);
        let origin_alone: f64 = self.values(origin).map(|(_, value)| self.term_if_in_one(value)).sum();
        let distance = |&test: &usize| {
            let change = |(column, value): (usize, f64)| match values[column] {
                0.0 => self.term_if_in_one(value),
                shared => self.term_if_in_both(shared, value) - self.term_if_in_one(shared),
            };
            let row = &self.rows[test];
            self.distance_from(origin_alone + self.values(row).map(change).sum::<f64>(), origin, row)
        };
        tests.par_iter().map(distance).collect()
    }

    /// Each of `tests` that is at no distance from an earlier one, with the first such.
    pub(crate) fn repeats(&self, tests: impl Iterator<Item = usize>) -> impl Iterator<Item = [usize; 2]> {
        let mut first_with = FxHashMap::default();
        tests.filter_map(move |test| {
            let row = &self.rows[test];
            let first =
                *first_with.entry((&row.columns, self.metric.count_term().map(|_| &row.counts))).or_insert(test);
            (first != test).then_some([test, first])
        })
    }

    pub(super) fn values(&self, row: &MatrixRow) -> impl Iterator<Item = (usize, f64)> {
        cells(row).map(|(column, count)| (column, count as f64 * self.scales[column]))
    }

    /// What a feature adds to the sum when only one of two tests has it.
    #[inline]
    pub(super) fn term_if_in_one(&self, value: f64) -> f64 {
        self.term_if_in_both(value, 0.0) + f64::from(self.metric.counts_presence())
    }

    /// What it adds when both have it.
    #[inline]
    pub(super) fn term_if_in_both(&self, a: f64, b: f64) -> f64 {
        self.metric.count_term().map_or(0.0, |term| term.of(a - b))
    }

    pub(super) fn distance_from(&self, sum: f64, a: &MatrixRow, b: &MatrixRow) -> f64 {
        match self.metric {
            _ if sum <= 0.0 => 0.0,
            Metric::Manhattan => sum,
            Metric::Jaccard => sum / (((a.columns.len() + b.columns.len()) as f64 + sum) / 2.0),
            _ => sum.sqrt(),
        }
    }
}

fn cells(row: &MatrixRow) -> impl Iterator<Item = (usize, u64)> {
    row.columns.iter().zip(&row.counts).map(|(&column, &count)| (column as usize, count))
}
