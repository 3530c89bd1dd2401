//! Tells the three importable formats apart, and reads the table and the lines of numbers.

mod lcov;
mod saving;

use crate::limits::{MAX_COUNTS, MAX_FILE_BYTES, MAX_TESTS};
use crate::tables::{Header, Line, TextFile};
use anyhow::{Context, Result, anyhow, bail, ensure};
use difa_model::{NamedCounts, one_line};
use difa_selection::suite::Listener;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use std::path::Path;

#[derive(Default)]
pub struct Imported {
    features: IndexSet<String, FxBuildHasher>,
    /// A feature may recur within a test.
    tests: IndexMap<String, Vec<(u32, u64)>, FxBuildHasher>,
    counts: u64,
}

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

    pub fn test_count(&self) -> usize {
        self.tests.len()
    }

    pub fn feature_count(&self) -> usize {
        self.features.len()
    }

    fn name(&self, test: usize) -> &str {
        self.tests.get_index(test).expect("the test is there").0
    }

    /// Each once, with the sum of its counts.
    fn features(&self, test: usize) -> NamedCounts {
        let mut cells = self.tests[test].clone();
        cells.sort_unstable();
        let sum = |cells: &[(u32, u64)]| cells.iter().map(|cell| cell.1).fold(0, u64::saturating_add);
        cells.chunk_by(|a, b| a.0 == b.0).map(|same| (&self.features[same[0].0 as usize], sum(same))).collect()
    }

    /// The number of the test, which is added if it is new.
    fn test(&mut self, name: &str) -> Result<usize> {
        let test =
            self.tests.get_index_of(name).unwrap_or_else(|| self.tests.insert_full(name.to_owned(), Vec::new()).0);
        ensure!(test < MAX_TESTS, "this is past the limit of {MAX_TESTS} tests: import it in parts");
        Ok(test)
    }

    fn add(&mut self, test: usize, feature: &str, count: u64) -> Result<()> {
        if count > 0 {
            self.counts += 1;
            ensure!(self.counts <= MAX_COUNTS, "this is past the limit of {MAX_COUNTS} counts: import it in parts");
            let known = self.features.get_index_of(feature);
            let feature = known.unwrap_or_else(|| self.features.insert_full(feature.to_owned()).0);
            self.tests[test].push((feature as u32, count));
        }
        Ok(())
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

/// Takes `3.0` and `3,00` as data tools write them, but not `3.000`, which is three thousand to many.
fn whole_number(text: &str) -> Result<u64> {
    let digits = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
    digits.parse().map_err(|_| anyhow!("`{}` is not a count: write a whole number in plain digits", one_line(text)))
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
