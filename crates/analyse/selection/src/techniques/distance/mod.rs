//! Distances between tests.
//!
//! Every metric is a sum over features, so the features can be split by how they are best summed: those that many tests
//! have go through vector kernels over all pairs (`dense`), and the rest only through the pairs that share them
//! (`sparse`). Each sum is taken in one fixed order, so the result is the same on any processor.

mod dense;
mod pairs;
mod parts;
mod sparse;

pub use pairs::PairDistances;

use difa_features::{Matrix, MatrixRow};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::str::FromStr;

/// The most tests whose distances are all worked out. They take 1.6 GB.
pub const MAX_EXACT_TESTS: usize = 20_000;
/// The size of the parts into which a larger suite is split.
const PART_TESTS: usize = 4_000;
/// A feature is dense if more than one test in this many has it.
const DENSE_FROM: usize = 8;
/// The sparse sums subtract squares, which is exact only while those are small.
const LARGEST_SPARSE_VALUE: f64 = 65_536.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Metric {
    /// Euclidean, with each feature scaled to 0..1 by its range over the suite.
    Proportional,
    /// As `Proportional`, with for each feature another that is 1 where its count is positive.
    #[default]
    ProportionalBinary,
    Euclidean,
    Manhattan,
    Jaccard,
}

impl Metric {
    pub const NAMES: [&str; 5] = ["proportional", "proportional-binary", "euclidean", "manhattan", "jaccard"];

    /// What the difference of two scaled counts adds to the sum.
    fn count_term(self) -> Option<Term> {
        match self {
            Self::Proportional | Self::ProportionalBinary | Self::Euclidean => Some(Term::Squared),
            Self::Manhattan => Some(Term::Absolute),
            Self::Jaccard => None,
        }
    }

    /// Whether a feature that only one of two tests has adds 1 to the sum.
    fn counts_presence(self) -> bool {
        matches!(self, Self::ProportionalBinary | Self::Jaccard)
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let all = [Self::Proportional, Self::ProportionalBinary, Self::Euclidean, Self::Manhattan, Self::Jaccard];
        let position = Self::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
        position.map(|position| all[position]).ok_or_else(|| format!("choose from {}", Self::NAMES.join(", ")))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Term {
    Squared,
    Absolute,
}

impl Term {
    #[inline(always)]
    fn of(self, difference: f64) -> f64 {
        match self {
            Self::Squared => difference * difference,
            Self::Absolute => difference.abs(),
        }
    }
}

/// A suite under a metric.
pub struct MetricSpace<'a> {
    rows: &'a [MatrixRow],
    /// By test: whether nothing is known of it, so that its distances mean nothing.
    pub(crate) blanks: &'a [bool],
    metric: Metric,
    /// By column: what its counts are multiplied by.
    scales: Vec<f64>,
    /// By column: its least count. Taking it off before scaling keeps the precision of large counts that differ little.
    floors: Vec<u64>,
    /// By column: its largest scaled count.
    largest: Vec<f64>,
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

    /// The distances among `tests`, by their positions there.
    pub fn distances(&self, tests: &[usize]) -> PairDistances {
        let rows: Vec<_> = tests.iter().map(|&test| &self.rows[test]).collect();
        let mut frequencies = vec![0; self.scales.len()];
        rows.iter().flat_map(|row| &row.columns).for_each(|&column| frequencies[column as usize] += 1);
        let is_dense = |(&frequency, &largest): (&usize, &f64)| {
            frequency * DENSE_FROM > rows.len() || (frequency > 0 && largest > LARGEST_SPARSE_VALUE)
        };
        let is_dense: Vec<_> = frequencies.iter().zip(&self.largest).map(is_dense).collect();

        let mut sums = sparse::sums(self, &rows, &is_dense);
        let dense_columns: Vec<_> = (0..is_dense.len()).filter(|&column| is_dense[column]).collect();
        if let Some(term) = self.metric.count_term() {
            let value = |column: usize, count: u64| (count - self.floors[column]) as f64 * self.scales[column];
            dense::add_counts(&mut sums, &rows, &dense_columns, value, term);
        }
        if self.metric.counts_presence() {
            let varying: Vec<_> =
                dense_columns.into_iter().filter(|&column| frequencies[column] < rows.len()).collect();
            dense::add_presence(&mut sums, &rows, &varying);
        }
        sums.rows_mut().into_par_iter().enumerate().for_each(|(a, sums)| {
            sums.iter_mut().zip(&rows[a + 1..]).for_each(|(sum, b)| *sum = self.distance_from(*sum, rows[a], b));
        });
        sums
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

    /// All the tests, in parts whose distances fit in memory: one part, unless there are over [`MAX_EXACT_TESTS`].
    pub(crate) fn parts(&self) -> Vec<Vec<usize>> {
        let tests = (0..self.rows.len()).collect();
        if self.rows.len() <= MAX_EXACT_TESTS { vec![tests] } else { self.split(tests, PART_TESTS) }
    }

    /// Parts of similar tests, none with over `most`. Each is ascending if `tests` is.
    pub(crate) fn split(&self, tests: Vec<usize>, most: usize) -> Vec<Vec<usize>> {
        parts::split(self, tests, most)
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

    fn values(&self, row: &MatrixRow) -> impl Iterator<Item = (usize, f64)> {
        cells(row).map(|(column, count)| (column, count as f64 * self.scales[column]))
    }

    /// What a feature adds to the sum when only one of two tests has it.
    #[inline]
    fn term_if_in_one(&self, value: f64) -> f64 {
        self.term_if_in_both(value, 0.0) + f64::from(self.metric.counts_presence())
    }

    /// What it adds when both have it.
    #[inline]
    fn term_if_in_both(&self, a: f64, b: f64) -> f64 {
        self.metric.count_term().map_or(0.0, |term| term.of(a - b))
    }

    fn distance_from(&self, sum: f64, a: &MatrixRow, b: &MatrixRow) -> f64 {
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
