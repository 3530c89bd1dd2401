//! `bbe`: the transfers from block to block.

use super::rows::{Counter, Rows};

pub const COUNTER: Counter = Counter { wants: |_| {}, rows: |_, tally| Rows::of_pairs(&tally.tables.edges) };
