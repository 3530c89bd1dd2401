//! `bb`: the entries of each block, which follow from how often each path ran, or come from counters.

use super::rows::{Counter, Rows};

pub const COUNTER: Counter = Counter {
    wants: |_| {},
    rows: |program, tally| {
        let paths = tally.path_runs(&program.paths);
        let on_paths = paths.flat_map(|(path, runs)| path.blocks.iter().map(move |&block| (block, runs)));
        Rows::Singles(on_paths.chain(tally.tables.blocks.iter().map(|(&block, &count)| (block, count))).collect())
    },
};
