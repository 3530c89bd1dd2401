//! Answers from stored profiles: slices and information flows. It reads the user's sources and classes.

#![forbid(unsafe_code)]

mod compiled;
mod files;
mod flow_absence;
mod flow_search;
mod flows;
mod java_names;
mod lines;
mod location;
mod recompiled;
mod slice;
mod slice_start;
mod source_fit;
mod sources;

pub use compiled::classes_in;
pub use flow_absence::require_trustworthy;
pub use flows::{FlowQuery, Flows};
pub use java_names::{java_name, java_signature};
pub use lines::StatementLines;
pub use location::{Location, source_path};
pub use recompiled::{Recompiled, recompiled};
pub use slice::{Direction, SliceStatement, slice};
pub use slice_start::slice_start;
pub use sources::{Edit, Sources};
