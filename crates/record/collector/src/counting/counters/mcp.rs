//! `mcp`: the entries of each method, by the nearest traced method on the stack.

use super::rows::{Counter, Rows};

pub const COUNTER: Counter = Counter {
    wants: |_| {},
    rows: |program, tally| {
        let name = |method: u32| program.methods[method as usize].name;
        let calls = tally.tables.call_pairs.iter();
        Rows::Pairs(calls.map(|(&(caller, callee), &count)| ((name(caller), name(callee)), count)).collect())
    },
};
