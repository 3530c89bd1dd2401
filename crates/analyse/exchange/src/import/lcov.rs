//! Reads LCOV tracefiles, as geninfo(1) describes them. Lines, branches and functions are the features.

use super::imported::{Imported, whole_number};
use crate::tables::TextFile;
use anyhow::{Context, Result, ensure};
use difa_model::one_line;

pub fn is_lcov<'a>(mut lines: impl Iterator<Item = &'a str>) -> bool {
    lines
        .find(|text| !text.starts_with('#'))
        .is_some_and(|text| ["TN:", "SF:"].iter().any(|tag| text.trim().starts_with(tag)))
}

pub fn read(mut file: TextFile, imported: &mut Imported) -> Result<()> {
    let mut reader = Reader::default();
    while let Some(line) = file.next_line()? {
        line.require_modern_end()?;
        reader.read_line(line.text().trim(), imported).with_context(|| line.place.to_string())?;
    }
    ensure!(reader.record.is_none(), "{} is cut off: its last record has no `end_of_record`", file.path.display());
    Ok(())
}

#[derive(Default)]
struct Reader {
    test_name: String,
    /// The test and the source file.
    record: Option<(usize, String)>,
}

impl Reader {
    fn read_line(&mut self, text: &str, imported: &mut Imported) -> Result<()> {
        let (tag, rest) = text.split_once(':').unwrap_or((text, ""));
        let malformed = || format!("`{}` lacks a field", one_line(text));
        let (feature, count) = match tag {
            "TN" => {
                self.test_name = rest.trim().to_owned();
                return Ok(());
            }
            "SF" => {
                ensure!(!self.test_name.is_empty(), "this record names no test: put a line `TN:NAME` before each test");
                self.record = Some((imported.test(&self.test_name)?, rest.to_owned()));
                return Ok(());
            }
            "end_of_record" => {
                self.record = None;
                return Ok(());
            }
            // A checksum may follow the count.
            "DA" => rest.split(',').next().zip(rest.split(',').nth(1)).map(|(line, count)| (line.to_owned(), count)),
            "BRDA" => rest.rsplit_once(',').map(|(branch, count)| (format!("branch {branch}"), count)),
            "FNDA" => rest.split_once(',').map(|(count, name)| (format!("function {name}"), count)),
            "FNA" => (rest.split_once(',').and_then(|(_, rest)| rest.split_once(',')))
                .map(|(count, name)| (format!("function {name}"), count)),
            _ => return Ok(()),
        }
        .with_context(malformed)?;
        let (test, file) = self.record.as_ref().context("this count belongs to no file: put `SF:PATH` before it")?;
        imported.add(*test, &format!("{file}:{feature}"), if count == "-" { 0 } else { whole_number(count)? })
    }
}
