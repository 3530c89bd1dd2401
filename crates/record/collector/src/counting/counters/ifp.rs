//! `ifp`: the writes of each variable, by their flow.

use super::rows::{Counter, Rows};

pub const COUNTER: Counter =
    Counter { wants: |analyses| analyses.flows = true, rows: |_, tally| Rows::Sets(&tally.tables.writes) };
