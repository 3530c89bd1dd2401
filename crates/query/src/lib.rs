//! Answers from stored profiles: slices, information flows, the code that one test alone reaches, and the tests that a
//! new build can affect. It reads the user's sources and classes.

#![forbid(unsafe_code)]

mod affected;
mod compiled;
mod files;
mod flow_search;
mod flows;
mod lines;
mod location;
mod slice;
mod slice_start;
mod sole_code;
mod sources;

pub use affected::{Affected, Build, Recording, affected};
pub use compiled::classes_in;
pub use flows::{FlowQuery, Flows};
pub use lines::StatementLines;
pub use location::{Location, source_path};
pub use slice::{Direction, SliceStatement, slice};
pub use slice_start::slice_start;
pub use sole_code::{SoleCode, sole_code};
pub use sources::Sources;
