//! Tells the three importable formats apart, and reads the table and the lines of numbers.

mod imported;
mod lcov;
mod saving;

pub use imported::Imported;

use crate::limits::{MAX_FILE_BYTES, MAX_TESTS};
use crate::tables::{Header, Line, TextFile};
use anyhow::{Context, Result, bail, ensure};
use difa_model::one_line;
use difa_selection::suite::Listener;
use imported::whole_number;
use std::path::Path;

impl Imported {
    pub fn read(path: &Path, listener: &dyn Listener) -> Result<Self> {
        let (mut imported, mut file) = (Self::default(), TextFile::open(path, MAX_FILE_BYTES)?);
        let header = file.opening()?.find_map(|line| Header::parse(line, ["test", "feature", "count"], 2));
        if let Some(header) = header {
            read_table(&header, file, &mut imported)?;
        } else if lcov::is_lcov(file.opening()?.map(Line::text)) {
            lcov::read(file, &mut imported)?;
        } else {
            read_numbers(file, listener, &mut imported)?;
        }
        ensure!(imported.test_count() > 0, "{} holds no test", path.display());
        Ok(imported)
    }
}

fn read_table<'a>(header: &Header<'a, 3>, file: TextFile<'a>, imported: &mut Imported) -> Result<()> {
    let mut read_row = |test: &str, feature: &str, count: &str| {
        ensure!(!test.is_empty(), "the test is missing: name it in every row");
        let test = imported.test(test)?;
        if feature.is_empty() {
            ensure!(matches!(count, "" | "0"), "the count has no feature: name one");
            return Ok(());
        }
        imported.add(test, feature, if header.has_column(2) { whole_number(count)? } else { 1 })
    };
    header.for_each_row(file, |[test, feature, count], place| {
        read_row(test.text(), feature.text(), count.text().trim()).with_context(|| place.to_string())
    })
}

/// Line N is the test named N, so a blank line between tests is a test without features.
fn read_numbers(mut file: TextFile, listener: &dyn Listener, imported: &mut Imported) -> Result<()> {
    let mut blank_lines = Vec::new();
    while let Some(line) = file.next_line()? {
        line.require_modern_end()?;
        let place = line.place;
        ensure!(place.line <= MAX_TESTS as u64, "{place}: this is past the limit of {MAX_TESTS} tests");
        let mut ids = line.text().split([' ', '\t', ',', ';']).filter(|id| !id.is_empty()).peekable();
        if ids.peek().is_none() {
            blank_lines.push(place);
            continue;
        }
        for blank in blank_lines.drain(..) {
            listener.warn(&format!("{blank} is blank, so test {} has no features", blank.line));
            imported.test(&blank.line.to_string())?;
        }
        let test = imported.test(&place.line.to_string())?;
        for id in ids {
            if !id.bytes().all(|byte| byte.is_ascii_digit()) {
                bail!(
                    "{place}: `{}` is not a feature number: give a table whose header has the columns `test` and \
                     `feature`, an LCOV file, or a line of feature numbers for each test",
                    one_line(&id.chars().take(60).collect::<String>())
                );
            }
            imported.add(test, id, 1).with_context(|| place.to_string())?;
        }
    }
    Ok(())
}
