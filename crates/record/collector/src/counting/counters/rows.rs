//! What a counter is, and what it gives.

use crate::counting::set_counts::SetCounts;
use crate::counting::tally::Tally;
use crate::decode::analyses::Analyses;
use crate::decode::program::Program;
use difa_model::SeenValue;
use rustc_hash::FxHashMap;

pub struct Counter {
    /// Turns on the analysis that it needs beyond following calls and paths.
    pub(super) wants: fn(&mut Analyses),
    /// Gives its rows for a test that has ended.
    pub rows: for<'t> fn(&Program, &'t Tally) -> Rows<'t>,
}

/// Counts, in the shape that the type's description gives. Ends are numbers in the JVM's `Symbols`, and rows of the
/// same ends are summed.
pub enum Rows<'t> {
    Singles(Vec<(u32, u64)>),
    /// From and to.
    Pairs(Vec<((u32, u32), u64)>),
    /// To, and a set of the test's slices or flows.
    Sets(&'t SetCounts),
    Values(Vec<SeenValue>),
    /// To, and a list.
    Lists(Vec<(u32, Vec<u32>, u64)>),
}

impl Rows<'_> {
    pub(super) fn of_pairs(table: &FxHashMap<(u32, u32), u64>) -> Self {
        Self::Pairs(table.iter().map(|(&pair, &count)| (pair, count)).collect())
    }

    /// The ends that the rows name, apart from the elements of sets.
    pub fn ends(&self) -> Box<dyn Iterator<Item = u32> + '_> {
        match self {
            Self::Singles(rows) => Box::new(rows.iter().map(|&(to, _)| to)),
            Self::Pairs(rows) => Box::new(rows.iter().flat_map(|&((from, to), _)| [from, to])),
            Self::Sets(rows) => Box::new(rows.rows().map(|(to, ..)| to)),
            Self::Values(rows) => Box::new(rows.iter().map(|row| row.method)),
            Self::Lists(rows) => Box::new(rows.iter().flat_map(|(to, from, _)| from.iter().chain([to]).copied())),
        }
    }
}
