//! `--defects`: a table of `test` and `defect`, or PIT's mutation matrix.

use crate::limits::MAX_FILE_BYTES;
use crate::pit;
use crate::tables::{Line, TextFile, read_table};
use crate::test_names::TestNames;
use anyhow::{Result, ensure};
use difa_model::counted;
use difa_selection::suite::Suite;
use difa_selection::techniques::Defects;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Holds at least one defect.
pub fn read_defects(path: &Path, suite: &Suite) -> Result<Defects> {
    let mut file = TextFile::open(path, MAX_FILE_BYTES)?;
    let first_line = file.opening()?.next().map_or("", Line::text);
    let is_xml = ["<?xml", "<mutations"].iter().any(|start| first_line.trim_start().starts_with(start));
    let tests_by_defect = if is_xml { pit::read_killers(file, suite)? } else { read_defect_table(file, suite)? };
    let defects = Defects::new(suite.tests.len(), tests_by_defect);
    ensure!(defects.count() > 0, "{} names no defect that a test in the store reveals: add one", path.display());
    Ok(defects)
}

fn read_defect_table(file: TextFile, suite: &Suite) -> Result<Vec<Vec<usize>>> {
    let (names, mut tests_by_defect) = (TestNames::of(suite), BTreeMap::<_, BTreeSet<_>>::new());
    let mut unlabelled = None;
    read_table(file, ["test", "defect"], |[test, defect], place| {
        let test = names.find_in(test, place)?;
        match defect.text().trim().to_lowercase() {
            defect if defect.is_empty() => unlabelled.get_or_insert((place, 0)).1 += 1,
            defect => drop(tests_by_defect.entry(defect).or_default().insert(test)),
        }
        Ok(())
    })?;
    if let Some((first, count)) = unlabelled {
        suite.listener.warn(&format!("left out {} with no defect, the first at {first}", counted(count, "row")));
    }
    Ok(tests_by_defect.into_values().map(Vec::from_iter).collect())
}
