//! What a build gives its tests besides code. The agent records it and the gate looks at it again with the same
//! functions, so the two cannot disagree.

mod configuration;
mod files;
mod harmless;
mod jvm;
mod launched;
pub(crate) mod nesting;
mod places;
mod programs;
mod secrets;
mod stamps;
mod surroundings;

pub use configuration::configuration_files;
pub use files::{Files, digest_of_file, is_hidden, saved_at};
pub use harmless::{is_incidental_property, is_incidental_variable};
pub use jvm::{TestJvm, is_launch_known, is_read_by_jdk};
pub use places::{Places, resolved};
pub use programs::{default_jdk, java_home_of};
pub use secrets::slow_digest;
pub use stamps::{STAMPS, holds_only_stamps};
pub use surroundings::{class_root, dependencies, describes_jar, packed_files, surroundings};
