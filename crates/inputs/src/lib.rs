//! What tests depend on besides the code that they ran. The agent records it with this crate, and `affected` looks at it
//! again with the same functions, so the two cannot disagree.

#![forbid(unsafe_code)]

mod files;
mod jvm;
mod places;
mod read_log;
mod stack;
mod surroundings;

pub use files::{Files, is_hidden, saved_at};
pub use jvm::{TestJvm, goes_with_system, is_read_by_jdk};
pub use places::{Places, digest_of_file};
pub use read_log::{ReadLog, Use};
pub use surroundings::{configuration_files, default_jdk, packed_files, surroundings};
