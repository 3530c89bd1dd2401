//! Decides which tests are due. A test is skipped only on evidence that nothing which it can observe has changed.
//!
//! | Step | Module |
//! |---|---|
//! | read the project as it is now, and as each recorded JVM saw it | `world` |
//! | find what differs, and how far each difference reaches | `differences` |
//! | hold each test against that, and order those that are due | `due` |
//! | take in what the team says in `difa.toml` | `rules` |
//! | carry what the others covered over to the present build | `coverage` |

#![forbid(unsafe_code)]

mod coverage;
mod differences;
mod due;
mod reason;
mod rules;
mod world;

pub use coverage::{CarriedClass, carried_coverage};
pub use due::{
    Difference, Due, DueTest, Evidence, Explanation, Gate, Given, NeededWrite, Proof, affected_types, changes_by_jvm,
    due, explain, needed_writes, needs_of_all,
};
pub use rules::{Rules, enclosing};
pub use world::class::digest_of_declarations;
pub use world::present::Present;
