//! Distances between tests.
//!
//! Every metric is a sum over features, so the features can be split by how they are best summed: those that many tests
//! have go through vector kernels over all pairs (`dense`), and the rest only through the pairs that share them
//! (`sparse`). Each sum is taken in one fixed order, so the result is the same on any processor.

mod dense;
mod metric;
mod pairs;
mod parts;
mod space;
mod sparse;

pub use metric::Metric;
pub use pairs::PairDistances;
pub use space::MetricSpace;

use rayon::prelude::*;

/// The most tests whose distances are all worked out. They take 1.6 GB.
pub const MAX_EXACT_TESTS: usize = 20_000;
/// The size of the parts into which a larger suite is split.
const PART_TESTS: usize = 4_000;
/// A feature is dense if more than one test in this many has it.
const DENSE_FROM: usize = 8;
/// The sparse sums subtract squares, which is exact only while those are small.
const LARGEST_SPARSE_VALUE: f64 = 65_536.0;

impl MetricSpace<'_> {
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

    /// All the tests, in parts whose distances fit in memory: one part, unless there are over [`MAX_EXACT_TESTS`].
    pub(crate) fn parts(&self) -> Vec<Vec<usize>> {
        let tests = (0..self.rows.len()).collect();
        if self.rows.len() <= MAX_EXACT_TESTS { vec![tests] } else { self.split(tests, PART_TESTS) }
    }

    /// Parts of similar tests, none with over `most`. Each is ascending if `tests` is.
    pub(crate) fn split(&self, tests: Vec<usize>, most: usize) -> Vec<Vec<usize>> {
        parts::split(self, tests, most)
    }
}
