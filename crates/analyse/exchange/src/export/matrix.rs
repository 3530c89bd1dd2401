//! Streams the unmerged test-by-feature matrix, one test in memory at a time.

use super::write_file;
use crate::tables::tsv_cell;
use anyhow::Result;
use az::StrictAs;
use difa_features::Source;
use difa_model::{ProfileType, Row};
use difa_selection::suite::Suite;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::io::{Seek, Write};
use std::path::Path;

/// How many tests are read to estimate the size of all.
const SIZING_TESTS: usize = 8;

pub fn has_more_cells(suite: &Suite, limit: u64) -> Result<bool> {
    let tests = suite.tests.len();
    let (step, mut cells) = (tests.div_ceil(SIZING_TESTS).max(1), 0);
    for test in (0..tests).step_by(step) {
        for_each_cell(suite, test, |_, _| {
            cells += step as u64;
            Ok(())
        })?;
        if cells > limit {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns a summary.
pub fn write_tsv(suite: &Suite, path: &Path) -> Result<String> {
    write_file(path, |out| {
        writeln!(out, "test\tfeature\tcount")?;
        let mut cells = 0u64;
        for test in suite.each_test("Exporting") {
            let (name, cells_before) = (tsv_cell(suite.name(test)), cells);
            for_each_cell(suite, test, |kind, row| {
                cells += 1;
                Ok(writeln!(out, "{name}\t{}\t{}", feature_cell(kind, row.from, row.to), row.count)?)
            })?;
            if cells == cells_before {
                writeln!(out, "{name}\t\t0")?;
            }
        }
        Ok(format!("Tests: {}. Nonzero counts: {cells}.", suite.tests.len()))
    })
}

/// Returns a summary.
pub fn write_mtx(suite: &Suite, path: &Path) -> Result<String> {
    let mut labels = IndexSet::<String, FxBuildHasher>::default();
    let mut label = |text: &str| {
        labels.get_index_of(text).unwrap_or_else(|| labels.insert_full(text.to_owned()).0).strict_as::<u32>()
    };
    let mut features = IndexSet::<(ProfileType, u32, u32), FxBuildHasher>::default();
    let tests = suite.tests.len();
    write_file(path, |out| {
        // The sizes come first but are known last, so their line has a fixed width.
        let head = |sizes: &str| format!("%%MatrixMarket matrix coordinate integer general\n{sizes:62}\n");
        out.write_all(head("").as_bytes())?;
        let mut cells = 0u64;
        for test in suite.each_test("Exporting") {
            for_each_cell(suite, test, |kind, row| {
                let (column, _) = features.insert_full((kind, label(row.from), label(row.to)));
                cells += 1;
                Ok(writeln!(out, "{} {} {}", test + 1, column + 1, row.count)?)
            })?;
        }
        out.rewind()?;
        Ok(out.write_all(head(&format!("{tests} {} {cells}", features.len())).as_bytes())?)
    })?;
    let [tests_path, features_path] = ["tests.tsv", "features.tsv"].map(|end| path.with_extension(end));
    write_column(&tests_path, "test", (0..tests).map(|test| tsv_cell(suite.name(test))))?;
    let name = |&(kind, from, to): &(_, u32, u32)| feature_cell(kind, &labels[from as usize], &labels[to as usize]);
    write_column(&features_path, "feature", features.iter().map(name))?;
    let (tests_path, features_path) = (tests_path.display(), features_path.display());
    Ok(format!("Rows: {tests}, named in {tests_path}. Columns: {}, named in {features_path}.", features.len()))
}

fn write_column(path: &Path, header: &str, mut cells: impl Iterator<Item = String>) -> Result<()> {
    write_file(path, |out| {
        writeln!(out, "{header}")?;
        Ok(cells.try_for_each(|cell| writeln!(out, "{cell}"))?)
    })
}

fn for_each_cell(suite: &Suite, test: usize, mut visit: impl FnMut(ProfileType, Row) -> Result<()>) -> Result<()> {
    let profile = suite.profile(test, suite.types)?;
    suite.types.iter().try_for_each(|kind| profile.try_for_each_row(kind, |row| visit(kind, row)))
}

fn feature_cell(kind: ProfileType, from: &str, to: &str) -> String {
    let name = match (kind, from) {
        (ProfileType::Imported, _) => to.to_owned(),
        (_, "") => format!("{kind} {to}"),
        _ => format!("{kind} {from} -> {to}"),
    };
    tsv_cell(&name)
}
