//! `--defects`: a table of `test` and `defect`, or PIT's mutation matrix.

use crate::lists::find_in;
use crate::pit;
use crate::tables::{lines, read_table};
use anyhow::{Result, ensure};
use difa_filter::Defects;
use difa_model::counted;
use difa_suite::Suite;
use std::collections::BTreeMap;
use std::path::Path;

/// Holds at least one defect.
pub fn read_defects(path: &Path, suite: &Suite) -> Result<Defects> {
    let first_line = lines(path)?.next().transpose()?.unwrap_or_default().1;
    let is_xml = ["<?xml", "<mutations"].iter().any(|start| first_line.trim_start().starts_with(start));
    let tests_by_defect = if is_xml { pit::read_killers(path, suite)? } else { read_defect_table(path, suite)? };
    let defects = Defects::new(suite.tests.len(), tests_by_defect);
    ensure!(defects.count() > 0, "{} names no defect that a test in the store reveals: add one", path.display());
    Ok(defects)
}

fn read_defect_table(path: &Path, suite: &Suite) -> Result<Vec<Vec<usize>>> {
    let (mut tests_by_defect, mut unlabelled) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for record in read_table(path, &["test", "defect"], &[])? {
        let test = find_in(suite, &record)?;
        match record.cells[1].to_lowercase() {
            defect if defect.is_empty() => unlabelled.push(record.place()),
            defect => tests_by_defect.entry(defect).or_default().push(test),
        }
    }
    if let Some(first) = unlabelled.first() {
        suite
            .listener
            .warn(&format!("left out {} with no defect, the first at {first}", counted(unlabelled.len(), "row")));
    }
    Ok(tests_by_defect.into_values().collect())
}
