//! A module for each profile type, which says what the type counts.

mod bb;
mod bbe;
mod chain;
mod context;
mod dup;
mod ifp;
mod mc;
mod mcp;
mod rows;
mod slicep;
mod values;

pub use rows::{Counter, Rows};

use crate::decode::analyses::Analyses;
use difa_model::{Detail, ProfileType, ProfileTypes};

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
        ProfileType::Chain => chain::COUNTER,
        ProfileType::Context => context::COUNTER,
        ProfileType::Imported => return None,
    })
}

pub fn analyses_for(types: ProfileTypes, detail: Detail) -> Analyses {
    let mut analyses = Analyses { detail, def_uses: false, sources: false, flows: false, slices: false };
    types.iter().filter_map(counter).for_each(|counter| (counter.wants)(&mut analyses));
    analyses
}
