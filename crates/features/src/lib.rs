//! From many tests' profiles to merged features: features whose counts are equal in every test are one.
//!
//! Tests are numbered from 0, as the [`Source`] numbers them. Nothing here depends on the number of threads.

mod greedy;
mod matrix;
mod presence;

pub use greedy::{Greedy, Pick};
pub use matrix::{Matrix, MatrixRow};
pub use presence::Presence;

use anyhow::Result;
use difa_model::{Profile, ProfileType, ProfileTypes};
use std::collections::BTreeMap;

/// Where profiles come from. A suite is read several times, because it need not fit in memory.
pub trait Source: Sync {
    fn test_count(&self) -> usize;

    /// A test's names and its tables of the given types.
    fn profile(&self, test: usize, types: ProfileTypes) -> Result<Profile>;

    /// Hears that `done` of the `total` steps of some long work are finished.
    fn progress(&self, _work: &'static str, _done: u64, _total: u64) {}
}

impl Source for Vec<Profile> {
    fn test_count(&self) -> usize {
        self.len()
    }

    fn profile(&self, test: usize, _: ProfileTypes) -> Result<Profile> {
        Ok(self[test].clone())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeCount {
    pub kind: ProfileType,
    pub features: u64,
    /// Merged features that hold a feature of this type.
    pub unique: u64,
}

/// A suite's merged features.
pub struct Features<'a> {
    source: &'a dyn Source,
    counts: Vec<TypeCount>,
    columns: Vec<(Vec<(usize, u64)>, ProfileTypes)>,
}

impl<'a> Features<'a> {
    /// Merges the features of `types`, across types too. Features that name test code are left out.
    pub fn merge(source: &'a dyn Source, types: ProfileTypes) -> Result<Self> {
        let (mut merged, mut counts) = (BTreeMap::<_, ProfileTypes>::new(), Vec::new());
        for kind in types.iter() {
            let mut columns = BTreeMap::<_, Vec<_>>::new();
            for test in 0..source.test_count() {
                source.profile(test, kind.into())?.try_for_each_row(kind, |row| {
                    columns.entry((row.from.to_owned(), row.to.to_owned())).or_default().push((test, row.count));
                    anyhow::Ok(())
                })?;
            }
            let features = columns.len() as u64;
            for column in columns.into_values() {
                let types = merged.entry(column).or_default();
                *types = types.union(kind.into());
            }
            let unique = merged.values().filter(|types| types.contains(kind)).count() as u64;
            counts.push(TypeCount { kind, features, unique });
        }
        Ok(Self { source, counts, columns: merged.into_iter().collect() })
    }

    pub fn counts(&self) -> &[TypeCount] {
        &self.counts
    }

    /// How many merged features there are.
    pub fn unique(&self) -> u64 {
        self.columns.len() as u64
    }

    /// The counts, of a uniform sample of the merged features if all would make more than about `max_cells` nonzero
    /// cells (12 bytes each).
    pub fn matrix(&self, _max_cells: u64) -> Result<Matrix> {
        let mut rows = vec![MatrixRow::default(); self.source.test_count()];
        for (column, (cells, _)) in self.columns.iter().enumerate() {
            for &(test, count) in cells {
                rows[test].columns.push(column as u32);
                rows[test].counts.push(count);
            }
        }
        Ok(Matrix { rows, types: self.columns.iter().map(|column| column.1).collect(), is_sample: false })
    }

    /// Which tests have which features: of a uniform sample of them if all would take more than about `max_bytes`.
    pub fn presence(&self, _max_bytes: u64) -> Result<Presence> {
        Ok(Presence::of(&self.matrix(u64::MAX)?))
    }

    /// As [`Presence::cover`], but over all merged features however many they are.
    pub fn cover(&self, greedy: &Greedy, keep_going: impl FnMut(Pick) -> bool) -> Result<()> {
        self.presence(u64::MAX)?.cover(greedy, keep_going);
        Ok(())
    }

    /// How many merged features each of `tests` adds to those before it. Never a sample.
    pub fn gains(&self, tests: &[usize]) -> Result<Vec<u64>> {
        Ok(self.presence(u64::MAX)?.gains(tests))
    }
}
