//! `mc`: the entries of each method.

use super::rows::{Counter, Rows};

pub const COUNTER: Counter = Counter {
    wants: |_| {},
    rows: |program, tally| {
        let entered = tally.methods.iter().zip(&program.methods).filter(|(state, _)| state.entries > 0);
        Rows::Singles(entered.map(|(state, method)| (method.name, state.entries)).collect())
    },
};
