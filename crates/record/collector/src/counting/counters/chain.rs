//! `chain`: reads, by the statement that last wrote the place and each source that the place remembers.

use super::rows::{Counter, Rows};

pub const COUNTER: Counter = Counter {
    wants: |analyses| (analyses.def_uses, analyses.sources) = (true, true),
    rows: |_, tally| {
        let sources = &tally.tables.sources;
        let rows = tally.tables.chains.iter().flat_map(|(&(origin, reader), &count)| {
            let writer = sources.writer(origin).expect("only reads of written places are counted");
            sources.statements(sources.set_of(origin)).iter().map(move |&first| (reader, vec![first, writer], count))
        });
        Rows::Lists(rows.collect())
    },
};
