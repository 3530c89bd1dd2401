//! `bb`: the entries of each block, which follow from how often each path ran.

use super::{Counter, Rows};

pub const COUNTER: Counter = Counter {
    wants: |_| {},
    rows: |program, tally| {
        let paths = tally.path_runs(&program.paths);
        Rows::Singles(paths.flat_map(|(path, runs)| path.blocks.iter().map(move |&block| (block, runs))).collect())
    },
};
