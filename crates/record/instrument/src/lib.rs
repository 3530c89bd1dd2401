//! Decides where probes go in a class, and puts them there.
//!
//! The stages are `structure`, `plan` and `emit`, each of which uses only those before it. `rewrite` takes a class through
//! them, and `ahead_of_time` does so for files.
#![forbid(unsafe_code)]

mod ahead_of_time;
mod emit;
mod library_setters;
mod plan;
mod rewrite;
mod structure;

pub use ahead_of_time::archive::{ArchiveError, MAX_CLASS_BYTES, Packager};
pub use ahead_of_time::packaged::Packaged;
pub use difa_classfile::{ClassFile, Error, Result};
pub use emit::hooks::{Hook, insert_hooks};
pub use emit::jacoco::has_jacoco_probes;
pub use emit::shared_state::{is_map_type, keyed_arguments, watch_shared_state};
pub use library_setters::{Setter, is_named_as_setter, library_setter};
pub use plan::counters::CounterGroup;
pub use plan::models::{library_rule, writes_contents};
pub use rewrite::{Instrumented, Probing, has_probes, instrument, instrument_after_jacoco};
pub use structure::describe::{describe, shape};
pub use structure::remainder::{Remainder, remainder};
