//! Which of the statements that a test runs reach its assertions, and which statements no test checks.
//!
//! All of it is worked out from stored slices and the outlines of classes, so no test need run again for a new pattern.
mod blocks;
mod callees;
mod checker;
mod code;
mod doubts;
mod guards;
mod omissions;
mod run;
mod sight;
mod unchecked;
mod ways;

pub use checker::{Checker, Checks};
pub use code::{Class, Code};
pub use omissions::{Omission, Omissions, RelevantSlice};
pub use run::Run;
pub use unchecked::{CheckedStatement, Emptiness, SuiteChecks, Verdict, tests_of_classes};
