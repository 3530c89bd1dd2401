//! `dup`: reads, by the statement that last wrote the place.

use super::rows::{Counter, Rows};

pub const COUNTER: Counter =
    Counter { wants: |analyses| analyses.def_uses = true, rows: |_, tally| Rows::of_pairs(&tally.tables.def_uses) };
