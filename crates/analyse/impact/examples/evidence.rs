//! Prints what the due tests of a store are ranked by, for the study that fits the weights.
//!
//! It takes the store and the new class folders. Each line has a test, its facts, and its traits of each kind.

use difa_impact::{Present, due};
use difa_store::Store;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

fn main() -> anyhow::Result<()> {
    let paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [store, classes @ ..] = &paths[..] else { anyhow::bail!("give a store and class folders") };
    let store = Store::open(store)?;
    let tests = store.list()?.tests;
    let headers: Vec<_> = tests.iter().map(|test| &test.header).collect();
    let mut out = BufWriter::new(std::io::stdout().lock());
    for (test, evidence) in
        due(&store, &headers, &Present::of_classes(&std::env::current_dir()?, classes, Default::default())?)?.evidence
    {
        writeln!(out, "{}\t{:?}\t{:?}", headers[test].name, evidence.facts, evidence.traits)?;
    }
    Ok(out.flush()?)
}
