//! All that is known of build tools. `maven` and `gradle` each fill in a `Tool`, and the rest works from those.

#![forbid(unsafe_code)]

mod command;
mod gradle;
mod inputs;
mod jacoco;
mod layout;
mod maven;
mod reports;
mod running;
mod selection;
mod tool;
mod tools;

pub use command::{command, jvm_option_files, jvm_option_variables, project_root, starts_build, starts_gradle};
pub use inputs::*;
pub use jacoco::append_coverage;
pub use layout::Layout;
pub use maven::may_run_failsafe;
pub use reports::{SKIPPED_BY_US, SkippedCase, list_skipped};
pub use running::{
    Build, holds_program, holds_tests, is_built_jar, is_nested_library, is_output_folder, location_of_folder,
    path_of_location,
};
pub use selection::{Bundles, Launcher, SelectionFile};
pub use tool::names_program;
