//! Ties what a store knows of a class to the user's sources and class files.

#![forbid(unsafe_code)]

mod compiled;
mod files;
mod git;
mod java_names;
mod lines;
mod location;
mod program;
mod recompiled;
mod source_fit;
mod sources;

pub use compiled::classes_in;
pub use git::{ChangedFile, Repository, head_commit};
pub use java_names::{java_name, java_signature};
pub use lines::StatementLines;
pub use location::{Location, source_path};
pub use program::{CompiledClass, compiled_program};
pub use recompiled::{Recompiled, recompiled};
pub use sources::{Edit, Sources};
