//! Information flows, from stored profiles.

mod absence;
mod query;
mod search;

pub use absence::require_trustworthy;
pub use query::{FlowQuery, Flows};
