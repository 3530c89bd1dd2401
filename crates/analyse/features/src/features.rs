//! Reads tests through their merged features, within limits of memory.

use crate::bits::{Bits, Row, Subset};
use crate::columns::{Columns, is_sampled};
use crate::index::Index;
use crate::kept_rows::KeptRows;
use crate::matrix::{Matrix, MatrixRow};
use crate::presence::Presence;
use crate::source::Progress;
use anyhow::Result;
use difa_model::{ProfileType, ProfileTypes};
use rayon::prelude::*;

/// The memory that comparing tests may take, beside what names and merged features do. Each stage has its share.
pub const MEMORY_BYTES: u64 = 4 << 30;
/// For the fingerprints of `ifp` or `slicep` that are summed in one pass over the suite.
pub const SUMS_BYTES: u64 = MEMORY_BYTES / 4 * 3;
/// For the rows that are kept, compressed, once they have been read.
pub const KEPT_ROWS_BYTES: u64 = MEMORY_BYTES / 8 * 3;
/// For the presence rows of a cover.
pub const COVER_BYTES: u64 = MEMORY_BYTES / 4;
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
    pub(crate) index: Index<'a>,
    /// One for each merged feature.
    pub(crate) columns: Columns,
    /// By merged feature.
    pub(crate) types: Vec<ProfileTypes>,
    pub(crate) counts: Vec<TypeCount>,
    pub(crate) kept_rows: KeptRows,
}

impl<'a> Features<'a> {
    pub fn counts(&self) -> &[TypeCount] {
        &self.counts
    }

    /// By test: see [`is_blank`](crate::is_blank).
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
        self.matrix_of(self.share_of_cells(max_cells)?, |columns, test| columns.counts(&self.index, test))
    }

    /// As [`Self::matrix`], where a sample has only about `sample_cells`. It also reads all that a cover, gains and
    /// presence need, so if it comes first, they decode no test again.
    pub fn matrix_ahead_of_selecting(&self, max_cells: u64, sample_cells: u64) -> Result<Matrix> {
        let share = self.share_of_cells(max_cells)?;
        let share = if share < 1.0 { share * sample_cells as f64 / max_cells as f64 } else { share };
        self.matrix_of(share, |columns, test| {
            if !self.columns.has_pairs() {
                return columns.counts(&self.index, test);
            }
            let (row, counts) = self.columns.row_and_counts(columns, &self.index, test)?;
            self.kept_rows.keep(test, &row);
            Ok(counts)
        })
    }

    fn share_of_cells(&self, max_cells: u64) -> Result<f64> {
        self.share_that_fits(&self.subset(|_| true), &self.tests(), max_cells, |cells| cells)
    }

    fn matrix_of(&self, share: f64, read: impl Fn(&Columns, usize) -> Result<MatrixRow> + Sync) -> Result<Matrix> {
        let (columns, types) = (self.columns.subset(|column| is_sampled(column, share)), self.sample(share).1);
        let rows = self.index.map_tests("Reading counts", &self.tests(), |test| {
            let mut row = read(&columns, test)?;
            row.columns.shrink_to_fit();
            row.counts.shrink_to_fit();
            Ok(row)
        })?;
        Ok(Matrix { rows, is_sample: types.len() < self.types.len(), types, blanks: self.blanks().to_vec() })
    }

    /// Which tests have which features: of a uniform sample of them if all would take more than about `max_bytes`.
    pub fn presence(&self, max_bytes: u64) -> Result<Presence> {
        let share = self.share_of_rows_that_fits(&self.subset(|_| true), &self.tests(), max_bytes)?;
        let (columns, types) = self.sample(share);
        let rows = self.rows(&columns, &self.tests())?;
        Ok(Presence::fold(rows, &types, types.len() < self.types.len(), self.blanks()))
    }

    /// How many merged features each of `tests` adds to those before it. Never a sample.
    pub fn gains(&self, tests: &[usize]) -> Result<Vec<u64>> {
        self.take_all(tests, &mut Bits::full(self.types.len()))
    }

    /// As [`Self::gains`], for each type of [`Self::counts`].
    pub fn gains_by_type(&self, tests: &[usize]) -> Result<Vec<Vec<u64>>> {
        let mut uncovered = Bits::full(self.types.len());
        self.map_rows(tests, |row| {
            let gained = uncovered.common(row);
            gained.iter().for_each(|&column| uncovered.remove(column));
            let of_type = |kind| gained.iter().filter(|&&column| self.types[column as usize].contains(kind)).count();
            self.counts.iter().map(|count| of_type(count.kind) as u64).collect()
        })
    }

    pub(crate) fn take_all(&self, tests: &[usize], uncovered: &mut Bits) -> Result<Vec<u64>> {
        self.map_rows(tests, |row| uncovered.take(row))
    }

    /// Reads in parallel, and visits in order.
    fn map_rows<T>(&self, tests: &[usize], mut visit: impl FnMut(&Row) -> T) -> Result<Vec<T>> {
        let progress = Progress::new(self.index.source, "Counting features", tests.len());
        let mut results = Vec::new();
        for tests in tests.chunks(4 * rayon::current_num_threads()) {
            let rows: Vec<_> = tests.par_iter().map(|&test| self.row(test)).collect();
            for row in rows {
                results.push(visit(&row?));
            }
            progress.advance(tests.len());
        }
        Ok(results)
    }

    pub(crate) fn tests(&self) -> Vec<usize> {
        (0..self.index.source.test_count()).collect()
    }

    /// The merged features that a test has.
    pub(crate) fn row(&self, test: usize) -> Result<Row> {
        let read = || self.columns.row(&self.index, test);
        if self.columns.has_pairs() { self.kept_rows.get_or_read(test, read) } else { read() }
    }

    pub(crate) fn rows(&self, columns: &Subset, tests: &[usize]) -> Result<Vec<Row>> {
        self.index.map_tests("Reading features", tests, |test| Ok(columns.of(&self.row(test)?)))
    }

    pub(crate) fn subset(&self, keep: impl Fn(u32) -> bool) -> Subset {
        Subset::new(Bits::of(self.types.len(), keep))
    }

    fn sample(&self, share: f64) -> (Subset, Vec<ProfileTypes>) {
        let sample = self.subset(|column| is_sampled(column, share));
        let types = sample.columns().map(|column| self.types[column as usize]).collect();
        (sample, types)
    }

    pub(crate) fn share_of_rows_that_fits(&self, columns: &Subset, tests: &[usize], max_bytes: u64) -> Result<f64> {
        self.share_that_fits(columns, tests, max_bytes, |cells| Row::bytes_for(cells, columns.width()))
    }

    /// Estimates the share of `columns` at which the rows of `tests` come to `limit`, given a row's size by its cells.
    fn share_that_fits(
        &self,
        columns: &Subset,
        tests: &[usize],
        limit: u64,
        size: impl Fn(u64) -> u64 + Sync,
    ) -> Result<f64> {
        if size(columns.width() as u64) * tests.len() as u64 <= limit {
            return Ok(1.0);
        }
        let pilot: Vec<_> = tests.iter().copied().step_by(tests.len().div_ceil(SIZING_TESTS)).collect();
        let sizes = self.index.map_tests("Sizing", &pilot, |test| Ok(size(columns.count_in(&self.row(test)?))))?;
        let total = sizes.iter().sum::<u64>() as f64 * tests.len() as f64 / pilot.len() as f64;
        Ok((limit as f64 / total).min(1.0))
    }
}
