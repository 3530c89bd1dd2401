//! What tests leave for one another, as their recordings show it.
//!
//! A test *needs* the earlier ones whose leavings it reads: if it runs, so must they. The other way round, it *may be
//! reached* by a change through them: it is due unless they run first and leave what they left before.

mod needs;
mod queries;
mod reading;
mod tables;
mod writing;

pub use needs::{NeededWrite, needed_writes, needs_of_all};
pub use queries::Reasons;
pub use tables::{Layer, Sharing};
