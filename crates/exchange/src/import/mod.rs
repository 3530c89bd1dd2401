//! Tells the three importable formats apart, and reads the table and the lines of numbers.

mod lcov;
mod saving;

use crate::tables::{Header, lines, place};
use anyhow::{Result, anyhow, bail, ensure};
use difa_model::{NamedCounts, one_line};
use difa_suite::Listener;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use std::path::Path;

#[derive(Default)]
pub struct Imported {
    features: IndexSet<String, FxBuildHasher>,
    /// A feature may recur within a test.
    tests: IndexMap<String, Vec<(u32, u64)>, FxBuildHasher>,
}

impl Imported {
    pub fn read(path: &Path, listener: &dyn Listener) -> Result<Self> {
        let mut imported = Self::default();
        if let Some(header) = Header::find(path, &["test", "feature"], &["count"])? {
            read_table(&header, &mut imported)?;
        } else if lcov::is_lcov(path)? {
            lcov::read(path, &mut imported)?;
        } else {
            read_numbers(path, listener, &mut imported)?;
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
    fn test(&mut self, name: &str) -> usize {
        self.tests.get_index_of(name).unwrap_or_else(|| self.tests.insert_full(name.to_owned(), Vec::new()).0)
    }

    fn add(&mut self, test: usize, feature: &str, count: u64) {
        if count > 0 {
            let known = self.features.get_index_of(feature);
            let feature = known.unwrap_or_else(|| self.features.insert_full(feature.to_owned()).0);
            self.tests[test].push((feature as u32, count));
        }
    }
}

fn read_table(header: &Header, imported: &mut Imported) -> Result<()> {
    header.for_each_record(|record| {
        let [test, feature, count] = &record.cells[..] else { unreachable!("three columns were asked for") };
        ensure!(!test.is_empty(), "{}: the test is missing: name it in every row", record.place());
        let test = imported.test(test);
        if feature.is_empty() {
            ensure!(matches!(&count[..], "" | "0"), "{}: the count has no feature: name one", record.place());
            return Ok(());
        }
        let count = if header.has_column(2) { whole_number(count) } else { Ok(1) };
        imported.add(test, feature, count.map_err(|error| error.context(record.place()))?);
        Ok(())
    })
}

/// Takes `3.0` and `3,00` as data tools write them, but not `3.000`, which is three thousand to many.
fn whole_number(text: &str) -> Result<u64> {
    let digits = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
    digits.parse().map_err(|_| anyhow!("`{}` is not a count: write a whole number in plain digits", one_line(text)))
}

/// Line N is the test named N, so a blank line between tests is a test without features.
fn read_numbers(path: &Path, listener: &dyn Listener, imported: &mut Imported) -> Result<()> {
    let mut blank_lines = Vec::new();
    for line in lines(path)? {
        let (line, text) = line?;
        let mut ids = text.split([' ', '\t', ',', ';']).filter(|id| !id.is_empty()).peekable();
        if ids.peek().is_none() {
            blank_lines.push(line);
            continue;
        }
        for blank in blank_lines.drain(..) {
            listener.warn(&format!("{} is blank, so test {blank} has no features", place(path, blank)));
            imported.test(&blank.to_string());
        }
        let test = imported.test(&line.to_string());
        for id in ids {
            if !id.bytes().all(|byte| byte.is_ascii_digit()) {
                bail!(
                    "{}: `{}` is not a feature number: give a table whose header has the columns `test` and `feature`, \
                     an LCOV file, or a line of feature numbers for each test",
                    place(path, line),
                    one_line(&id.chars().take(60).collect::<String>())
                );
            }
            imported.add(test, id, 1);
        }
    }
    Ok(())
}
