//! Prints the signals of each statement that a store's failing tests ran, for the study that fits their weights.

use difa_diagnosis::locate::{SIGNALS, Verdicts, signal_table};
use difa_store::Store;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

fn main() -> anyhow::Result<()> {
    let store = Store::open(&std::env::args_os().nth(1).map_or_else(Store::default_path, PathBuf::from))?;
    let tests = store.list()?.tests;
    let mut out = BufWriter::new(std::io::stdout().lock());
    let columns: Vec<_> = SIGNALS.iter().map(|(signal, family, _)| format!("{family}/{signal:?}")).collect();
    writeln!(out, "file\tline\t{}", columns.join("\t"))?;
    for (site, values) in signal_table(&store, Verdicts::stored(&tests))? {
        let values: Vec<_> = values.iter().map(f32::to_string).collect();
        writeln!(out, "{}\t{}\t{}", site.file, site.line.unwrap_or(0), values.join("\t"))?;
    }
    Ok(out.flush()?)
}
