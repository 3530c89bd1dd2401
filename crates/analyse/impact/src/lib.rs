//! Decides which tests are due. A test is skipped only on evidence that nothing which it can observe has changed.
//!
//! | Step | Module |
//! |---|---|
//! | read the project as it is now, and as each recorded JVM saw it | `world` |
//! | find what differs, and how far each difference reaches | `differences` |
//! | hold each test against that, and order those that are due | `due` |
//! | carry what the others covered over to the present build | `coverage` |

#![forbid(unsafe_code)]

mod coverage;
mod differences;
mod due;
mod reason;
mod world;

pub use coverage::{CarriedClass, carried_coverage};
pub use due::{
    Due, DueTest, Evidence, Gate, Given, NeededWrite, Proof, affected_types, due, due_by_slice, needed_writes,
};
pub use world::class::digest_of_declarations;
pub use world::present::Present;
