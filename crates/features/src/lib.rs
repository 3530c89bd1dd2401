//! From many tests' profiles to merged features: features whose counts are equal in every test are one.
//!
//! `index` lines the tests' names up, `merge` finds the equal columns by their fingerprints, and `columns` keeps one
//! feature of each merged feature, through which any test is then read. `ifp` and `slicep` are never expanded to pairs:
//! see `band`. Tests are numbered as the [`Source`] numbers them. No result depends on the number of threads.

// Two functions use instructions that not every processor has.
#![deny(unsafe_code)]

mod band;
mod bits;
mod columns;
mod cover;
mod dictionary;
mod fingerprint;
mod greedy;
mod index;
mod keys;
mod matrix;
mod merge;
mod presence;
mod source;
mod sums;
#[cfg(test)]
mod tests;

pub use greedy::{Greedy, Pick};
pub use matrix::{Matrix, MatrixRow};
pub use merge::MergedPairs;
pub use presence::Presence;
pub use source::{Source, is_blank};

use anyhow::Result;
use columns::Columns;
use difa_model::{ProfileType, ProfileTypes};
use index::Index;
use rayon::prelude::*;

/// For the fingerprints of `ifp` or `slicep` that are summed in one pass over the suite.
const SUMS_BYTES: u64 = 3 << 30;
/// For the presence rows of a cover.
const COVER_BYTES: u64 = 1 << 30;
/// How many tests are read to estimate the size of all.
const SIZING_TESTS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeCount {
    pub kind: ProfileType,
    pub features: u64,
    /// Merged features that hold a feature of this type.
    pub unique: u64,
}

/// A suite's merged features.
pub struct Features<'a> {
    index: Index<'a>,
    /// One for each merged feature.
    columns: Columns,
    /// By merged feature.
    types: Vec<ProfileTypes>,
    counts: Vec<TypeCount>,
}

impl<'a> Features<'a> {
    /// Merges the features of `types`, across types too. Features that name test code are left out.
    pub fn merge(source: &'a dyn Source, types: ProfileTypes) -> Result<Self> {
        merge::merge(source, types, SUMS_BYTES)
    }

    pub fn counts(&self) -> &[TypeCount] {
        &self.counts
    }

    /// By test: see [`is_blank`].
    pub fn blanks(&self) -> &[bool] {
        &self.index.is_blank
    }

    /// How many merged features there are.
    pub fn unique(&self) -> u64 {
        self.types.len() as u64
    }

    /// The counts, of a uniform sample of the merged features if all would make more than about `max_cells` nonzero
    /// cells (12 bytes each).
    pub fn matrix(&self, max_cells: u64) -> Result<Matrix> {
        let (columns, types) =
            self.sample(self.share_that_fits(&self.columns, &self.tests(), max_cells, |cells| cells)?);
        let rows = self.index.map_tests("Reading counts", &self.tests(), |test| columns.counts(&self.index, test))?;
        Ok(Matrix { rows, is_sample: types.len() < self.types.len(), types, blanks: self.blanks().to_vec() })
    }

    /// Which tests have which features: of a uniform sample of them if all would take more than about `max_bytes`.
    pub fn presence(&self, max_bytes: u64) -> Result<Presence> {
        let (columns, types) = self.sample(self.share_of_rows_that_fits(&self.columns, &self.tests(), max_bytes)?);
        let rows = columns.rows(&self.index, &self.tests())?;
        Ok(Presence::fold(rows, &types, types.len() < self.types.len(), self.blanks()))
    }

    /// As [`Presence::cover`], but over all merged features however many they are: no round loses one, and gains are
    /// exact. Where they do not fit in memory, a sample decides the first picks of a round; returns how many it did.
    pub fn cover(&self, greedy: &Greedy, keep_going: impl FnMut(Pick) -> bool) -> Result<usize> {
        cover::cover(self, greedy, COVER_BYTES, keep_going)
    }

    /// How many merged features each of `tests` adds to those before it. Never a sample.
    pub fn gains(&self, tests: &[usize]) -> Result<Vec<u64>> {
        self.take_all(tests, &mut bits::Bits::full(self.types.len()))
    }

    /// As [`Self::gains`], for each type of [`Self::counts`].
    pub fn gains_by_type(&self, tests: &[usize]) -> Result<Vec<Vec<u64>>> {
        let mut uncovered = bits::Bits::full(self.types.len());
        self.map_rows(tests, |row| {
            let gained = uncovered.common(row);
            gained.iter().for_each(|&column| uncovered.remove(column));
            let of_type = |kind| gained.iter().filter(|&&column| self.types[column as usize].contains(kind)).count();
            self.counts.iter().map(|count| of_type(count.kind) as u64).collect()
        })
    }

    fn take_all(&self, tests: &[usize], uncovered: &mut bits::Bits) -> Result<Vec<u64>> {
        self.map_rows(tests, |row| uncovered.take(row))
    }

    /// Reads in parallel, and visits in order.
    fn map_rows<T>(&self, tests: &[usize], mut visit: impl FnMut(&bits::Row) -> T) -> Result<Vec<T>> {
        let progress = source::Progress::new(self.index.source, "Counting features", tests.len());
        let mut results = Vec::new();
        for tests in tests.chunks(4 * rayon::current_num_threads()) {
            let rows: Vec<_> = tests.par_iter().map(|&test| self.columns.row(&self.index, test)).collect();
            for row in rows {
                results.push(visit(&row?));
            }
            progress.advance(tests.len());
        }
        Ok(results)
    }

    fn tests(&self) -> Vec<usize> {
        (0..self.index.source.test_count()).collect()
    }

    fn sample(&self, share: f64) -> (Columns, Vec<ProfileTypes>) {
        let (columns, kept) = self.columns.subset(|column| columns::is_sampled(column, share));
        (columns, kept.iter().map(|&column| self.types[column as usize]).collect())
    }

    fn share_of_rows_that_fits(&self, columns: &Columns, tests: &[usize], max_bytes: u64) -> Result<f64> {
        self.share_that_fits(columns, tests, max_bytes, |cells| bits::Row::bytes_for(cells, columns.width()))
    }

    /// Estimates the share of `columns` at which the rows of `tests` come to `limit`, given a row's size by its cells.
    fn share_that_fits(
        &self,
        columns: &Columns,
        tests: &[usize],
        limit: u64,
        size: impl Fn(u64) -> u64 + Sync,
    ) -> Result<f64> {
        if size(columns.width() as u64) * tests.len() as u64 <= limit {
            return Ok(1.0);
        }
        let pilot: Vec<_> = tests.iter().copied().step_by(tests.len().div_ceil(SIZING_TESTS)).collect();
        let sizes = self.index.map_tests("Sizing", &pilot, |test| Ok(size(columns.row(&self.index, test)?.len())))?;
        let total = sizes.iter().sum::<u64>() as f64 * tests.len() as f64 / pilot.len() as f64;
        Ok((limit as f64 / total).min(1.0))
    }
}
