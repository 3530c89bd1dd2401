//! What tests leave for one another, as their recordings show it.
//!
//! A test *needs* the earlier ones whose leavings it reads: if it runs, so must they. The other way round, it *may be
//! reached* by a change through them: it is due unless they run first and leave what they left before.

mod missed;
mod queries;
mod reading;
mod tables;
mod writing;

pub use missed::{NeededWrite, needed_writes};
pub use queries::Reasons;
pub use tables::Sharing;
