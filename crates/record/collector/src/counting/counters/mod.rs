//! A module for each profile type, which says what the type counts.

mod bb;
mod bbe;
mod dup;
mod ifp;
mod mc;
mod mcp;
mod slicep;
mod values;

use crate::counting::set_counts::SetCounts;
use crate::counting::tally::Tally;
use crate::decode::analyses::Analyses;
use crate::decode::program::Program;
use difa_model::{Detail, ProfileType, ProfileTypes, SeenValue};
use rustc_hash::FxHashMap;

pub struct Counter {
    /// Turns on the analysis that it needs beyond following calls and paths.
    wants: fn(&mut Analyses),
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
}

/// `None` for a type that does not come from a JVM.
pub fn counter(kind: ProfileType) -> Option<Counter> {
    Some(match kind {
        ProfileType::Mc => mc::COUNTER,
        ProfileType::Mcp => mcp::COUNTER,
        ProfileType::Bb => bb::COUNTER,
        ProfileType::Bbe => bbe::COUNTER,
        ProfileType::Dup => dup::COUNTER,
        ProfileType::Ifp => ifp::COUNTER,
        ProfileType::Slicep => slicep::COUNTER,
        ProfileType::Values => values::COUNTER,
        ProfileType::Imported => return None,
    })
}

pub fn analyses_for(types: ProfileTypes, detail: Detail) -> Analyses {
    let mut analyses = Analyses { detail, def_uses: false, flows: false, slices: false };
    types.iter().filter_map(counter).for_each(|counter| (counter.wants)(&mut analyses));
    analyses
}

impl Rows<'_> {
    fn of_pairs(table: &FxHashMap<(u32, u32), u64>) -> Self {
        Self::Pairs(table.iter().map(|(&pair, &count)| (pair, count)).collect())
    }

    /// The ends that the rows name, apart from the elements of sets.
    pub fn ends(&self) -> Box<dyn Iterator<Item = u32> + '_> {
        match self {
            Self::Singles(rows) => Box::new(rows.iter().map(|&(to, _)| to)),
            Self::Pairs(rows) => Box::new(rows.iter().flat_map(|&((from, to), _)| [from, to])),
            Self::Sets(rows) => Box::new(rows.rows().map(|(to, ..)| to)),
            Self::Values(rows) => Box::new(rows.iter().map(|row| row.method)),
        }
    }
}
