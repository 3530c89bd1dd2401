//! What the tests share: a folder to work in, the tools, and ways to pay for an expensive start only once.

mod compiling;
mod cores;
mod history;
mod libraries;
pub mod project;
mod sharing;
mod tools;
mod workspace;

pub use cores::take_core;
pub(crate) use history::history;
pub use history::{History, Outcomes};
pub use libraries::{COPY_DEPENDENCIES, fetched_jars, libraries};
pub use sharing::{Shared, Snapshot};
pub use tools::{Jdk, QUICK_START, has_gradle, skip};
pub use workspace::{Finished, Workspace};

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// One row of a table, by column name.
pub type Row = BTreeMap<String, String>;

/// A path under the repository's `fixtures/`.
pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join("fixtures").join(path)
}

pub fn parse_tsv(text: &str) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

/// Every file under a folder, sorted; or the file itself.
pub fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    let entries = std::fs::read_dir(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let mut files: Vec<_> = entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect();
    files.sort();
    files
}

/// Spoils a test's packed record, whose value follows its name and a checksum.
pub fn damage_test(store: &Path, test: &str) {
    let (name, mut damaged) = (format!("-{test}"), 0);
    for file in files_under(&store.join("tests")) {
        let mut bytes = std::fs::read(&file).unwrap();
        let is_record = |it: &[u8]| it.starts_with(name.as_bytes()) && it.ends_with(b"DIFA");
        if let Some(start) = bytes.windows(name.len() + 12).rposition(is_record) {
            bytes[start + name.len() + 8] ^= 1;
            std::fs::write(file, bytes).unwrap();
            damaged += 1;
        }
    }
    assert_eq!(damaged, 1);
}

/// Polls for something that another process brings about.
#[track_caller]
pub fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Options of `run` for a test that needs flows and slices, unless they name their own types.
pub fn in_full(options: &str) -> String {
    if options.contains("--profile") { options.to_owned() } else { format!("--profile full {options}") }
}
