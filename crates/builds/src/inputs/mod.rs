//! What a build gives its tests besides code. The agent records it and the gate looks at it again with the same
//! functions, so the two cannot disagree.

mod files;
mod jvm;
mod places;
mod surroundings;

pub use files::{Files, is_hidden, saved_at};
pub use jvm::{TestJvm, goes_with_system, is_read_by_jdk, resolved};
pub use places::{Places, digest_of_file};
pub use surroundings::{configuration_files, default_jdk, packed_files, surroundings};
