//! What was edited since the failing tests last passed, and how likely each edit is to have broken them.
//!
//! `recorded` finds the classes and files that differ between two JVMs, and `class_edits` the lines and declarations
//! in a class. `reach` says how close a test came to an edit, and `likelihood` weighs that with the failure itself.

mod class_edits;
mod edit;
mod likelihood;
mod reach;
mod recorded;
mod search;

pub use likelihood::{LikelyEdit, likely_edits};
pub use reach::shared_setups;
pub use search::Edits;
