//! What one JVM's tests use besides code, and what they leave for one another. None of it is in an event log.

mod coverage_log;
mod earlier_steps;
mod launch;
mod loaded_classes;
mod read_log;
mod report;
mod stack;
mod step_log;
mod touched_files;
mod uses;

pub use coverage_log::CoverageLog;
pub use launch::save_launch;
pub use read_log::ReadLog;
pub use step_log::{StepKind, StepLog};
pub use uses::Use;
