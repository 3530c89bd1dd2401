//! Answers the test JVMs of `run --affected` and `run --only`, which ask as their frameworks come to tests. The crate
//! `impact` decides which tests are due.
//!
//! | Job | Module |
//! |---|---|
//! | what is fixed when the run begins | `context`, `known`, `ledger` |
//! | what is wanted of each kind of JVM | `ranking`, `rankings` |
//! | what fits the budget | `budgeting`, `reservations` |
//! | which tests belong to this shard | `shard_plan`, `shards`, `merging` |
//! | which JVMs need not start | `executions`, `proofs` |
//! | the answers, and the record of them | `answers`, `events` |
//! | what an audit finds, and the tally of runs | `audit`, `journal` |
//! | what follows once the command ends | `ended`, `build_reports`, `upkeep`, `summary` |
#![forbid(unsafe_code)]

mod answers;
mod audit;
mod budgeting;
mod build_reports;
mod context;
mod digests;
mod ended;
mod events;
mod executions;
mod fitting;
mod journal;
mod known;
mod ledger;
mod merging;
mod names;
mod proofs;
mod ranking;
mod rankings;
mod reservations;
mod shard_plan;
mod shards;
mod skipper;
mod summary;
mod upkeep;

pub use audit::{AuditSummary, MissedFailure};
pub use context::{Request, Wanted};
pub use fitting::{due_within_budget, within_budget};
pub use journal::{Journal, Tally, epoch_time};
pub use known::types_of;
pub use merging::{is_shard, merge_shards};
pub use skipper::Skipper;
pub use summary::{MissedWrite, Summary};
