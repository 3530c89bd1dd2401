//! `context`: the actions at each statement, by the sources of their operands.

use super::rows::{Counter, Rows};

pub const COUNTER: Counter = Counter {
    wants: |analyses| (analyses.def_uses, analyses.sources) = (true, true),
    rows: |_, tally| {
        let (sources, contexts) = (&tally.tables.sources, tally.tables.contexts.rows());
        Rows::Lists(contexts.map(|(to, set, count)| (to, sources.statements(set).to_vec(), count)).collect())
    },
};
