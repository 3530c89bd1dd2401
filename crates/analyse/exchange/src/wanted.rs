//! The list of `run --only`, whose tests the store need not have.

use crate::tables::{read_list, shown_path};
use crate::test_names::TestNames;
use anyhow::{Result, ensure};
use difa_store::StoredTest;
use std::path::Path;

/// In the order of the file. `stored` is sorted by name.
pub fn read_wanted(path: &Path, stored: &[StoredTest]) -> Result<Vec<String>> {
    let (names, mut wanted) = (TestNames::among(stored), Vec::new());
    let is_stored = |name: &str| names.exactly(name).is_some();
    read_list(path, is_stored, |name, place| {
        ensure!(!name.contains('\0'), "{place}: this is not text: save the file as UTF-8");
        let fitting = if is_stored(name) { Vec::new() } else { names.fitting(name) };
        let fitting: Vec<_> = fitting.into_iter().map(|test| &stored[test].header.name).collect();
        // A method's own name also stands for invocations that the store lacks.
        if fitting.iter().all(|test| test.starts_with(name)) {
            wanted.push(name.to_owned());
        } else {
            wanted.extend(fitting.into_iter().cloned());
        }
        Ok(())
    })?;
    // A command that fails at the head of a pipe leaves an empty list, and running nothing would pass.
    ensure!(
        !wanted.is_empty(),
        "{} names no test, so nothing was run: check the command that made the list",
        shown_path(path).display()
    );
    Ok(wanted)
}
