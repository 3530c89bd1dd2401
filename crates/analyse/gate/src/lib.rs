//! Answers the test JVMs of `run --affected` and `run --only`, which ask as their frameworks come to tests. The crate
//! `impact` decides which tests are due.
//!
//! | Job | Module |
//! |---|---|
//! | what is fixed when the run begins | `context`, `known`, `ledger` |
//! | what is wanted of each kind of JVM | `ranking`, `rankings` |
//! | what fits the budget | `budgeting`, `reservations` |
//! | which JVMs need not start | `executions`, `proofs` |
//! | the answers, and the record of them | `answers`, `events` |
//! | what follows once the command ends | `ended`, `build_reports`, `upkeep`, `summary` |
#![forbid(unsafe_code)]

mod answers;
mod budgeting;
mod build_reports;
mod context;
mod digests;
mod ended;
mod events;
mod executions;
mod fitting;
mod known;
mod ledger;
mod names;
mod proofs;
mod ranking;
mod rankings;
mod reservations;
mod skipper;
mod summary;
mod upkeep;

pub use context::{Request, Wanted};
pub use fitting::{due_within_budget, within_budget};
pub use known::types_of;
pub use skipper::Skipper;
pub use summary::{MissedWrite, Summary};
