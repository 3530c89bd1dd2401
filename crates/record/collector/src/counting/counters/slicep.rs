//! `slicep`: the actions at each statement, by their slice.

use super::rows::{Counter, Rows};

pub const COUNTER: Counter =
    Counter { wants: |analyses| analyses.slices = true, rows: |_, tally| Rows::Sets(&tally.tables.actions) };
