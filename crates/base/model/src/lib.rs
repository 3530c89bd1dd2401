//! What is recorded about a test: its factored profile, the names in it and the structure of the classes it ran.
//!
//! These types are stored with postcard, which is positional: changing one changes the store's format.
#![forbid(unsafe_code)]

mod class;
mod course;
mod coverage;
mod duration;
mod failure;
mod helping;
mod identity;
mod inputs;
mod joining;
mod list_counts;
mod named_counts;
mod names;
mod note;
mod outline;
mod profile;
mod secrets;
mod sets;
mod steps;
mod stored_header;
mod test;
mod type_set;
mod types;
mod values;
mod wildcard;
mod wording;

pub use class::{BlockEnd, BlockInfo, ClassInfo, FieldInfo, MethodInfo};
pub use course::{Course, Handover, HandoverKind, Span};
pub use coverage::{Coverage, CoveredClass, CoveredStep};
pub use duration::parse_duration;
pub use failure::Failure;
pub use helping::{AWAITS_PARTS, Served};
pub use identity::Identity;
pub use inputs::{Access, ClassRoot, Input, Read, Reader, STARTS_PROCESS, Surroundings, UNKNOWN_WRITER};
pub use list_counts::{ListCount, ListCounts};
pub use named_counts::NamedCounts;
pub use names::{Block, Checksum, ClassRef, Method, Names, Place, Statement, Variable, numbers};
pub use note::Note;
pub use outline::{Act, MethodOutline, Outline, Part};
pub use profile::{
    Count, Dependence, DependenceKind, Factored, PairCount, Profile, Row, SetCount, Table, UntracedCall,
};
pub use secrets::Secrets;
pub use sets::{ExpandedSets, SetTable};
pub use steps::{Actor, Change, Divergence, Shared, Step, Steps};
pub use test::{OUT_OF_STACK_OR_HEAP, Outcome, Setup, SetupKind, TestHeader, UntracedMethod};
pub use type_set::{ProfileTypes, UnknownProfileType};
pub use types::{Description, Detail, Ends, ProfileType, Shape};
pub use values::{SeenValue, ValueClass, ValueSite};
pub use wildcard::{matches_any_wildcard, matches_wildcard};
pub use wording::{counted, one_line, shell_word, with_slashes};

/// The version of the counting rules and library models. Profiles made under different versions may differ.
pub const RULES_VERSION: u32 = 3;
