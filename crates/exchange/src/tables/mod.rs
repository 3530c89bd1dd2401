//! Tables and lists, read as people save them.

use anyhow::{Context, Result, anyhow, bail, ensure};
use difa_model::one_line;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

const SEPARATORS: [u8; 3] = [b'\t', b',', b';'];
/// A header is looked for in this many lines that are not blank.
const HEADER_LINES: usize = 20;
/// Added to a table: it ends the last row and is blank itself, unless an open quote takes it in.
const LAST_LINES: &str = "\n\u{c}\n";

/// One row that is not blank.
#[derive(Debug)]
pub struct Record<'a> {
    pub path: &'a Path,
    /// From 1.
    pub line: u64,
    /// Trimmed, and in the order in which the columns were asked for. A missing cell is empty.
    pub cells: Vec<String>,
}

impl Record<'_> {
    /// The start of an error message.
    pub fn place(&self) -> String {
        place(self.path, self.line)
    }
}

pub fn place(path: &Path, line: u64) -> String {
    format!("{}, line {line}", path.display())
}

/// Reads the `required` and then the `optional` columns of a table. Other columns are ignored.
pub fn read_table<'a>(path: &'a Path, required: &[&str], optional: &[&str]) -> Result<Vec<Record<'a>>> {
    let Some(header) = Header::find(path, required, optional)? else {
        bail!("{} has no header row with the columns `{}`: add one", path.display(), required.join("` and `"));
    };
    let mut records = Vec::new();
    header.for_each_record(|record| {
        records.push(record);
        Ok(())
    })?;
    Ok(records)
}

/// Reads one name per line, or else the column `column` of a table. Each record has one cell.
pub fn read_list<'a>(path: &'a Path, column: &str) -> Result<Vec<Record<'a>>> {
    let mut records = Vec::new();
    if Header::find(path, &[column], &[])?.is_some() {
        records = read_table(path, &[column], &[])?;
    } else {
        for line in lines(path)? {
            let (line, text) = line?;
            records.push(Record { path, line, cells: vec![plain_text(&text).to_owned()] });
        }
    }
    records.retain(|record| !record.cells[0].is_empty() && !is_fence(&record.cells[0]));
    Ok(records)
}

/// The numbered lines of a text file, without their ends.
pub fn lines(path: &Path) -> Result<impl Iterator<Item = Result<(u64, String)>>> {
    let numbered = open(path)?.lines().zip(1..);
    Ok(numbered.map(|(text, line)| {
        let text = text.map_err(|error| unreadable(path, line, error))?;
        let has_old_line_ends = text.trim_end().contains('\r');
        ensure!(
            !has_old_line_ends,
            "{}: lines end in a carriage return alone: save with LF or CRLF",
            place(path, line)
        );
        Ok((line, text))
    }))
}

/// Where a table starts, and how it is laid out.
pub struct Header<'a> {
    path: &'a Path,
    line: u64,
    separator: u8,
    width: usize,
    positions: Vec<Option<usize>>,
}

impl<'a> Header<'a> {
    /// Finds the first row that names all `required` columns, below any title.
    pub fn find(path: &'a Path, required: &[&str], optional: &[&str]) -> Result<Option<Self>> {
        let is_blank = |text: &str| text.bytes().all(|byte| byte.is_ascii_whitespace() || SEPARATORS.contains(&byte));
        for line in lines(path)?.filter(|line| !line.as_ref().is_ok_and(|(_, text)| is_blank(text))).take(HEADER_LINES)
        {
            let (line, text) = line?;
            for separator in SEPARATORS {
                let Some(Ok(names)) = reader(separator).from_reader(text.as_bytes()).into_records().next() else {
                    continue;
                };
                let position = |column: &&str| names.iter().position(|name| name.trim().eq_ignore_ascii_case(column));
                let positions: Vec<_> = required.iter().chain(optional).map(position).collect();
                if !positions[..required.len()].contains(&None) {
                    return Ok(Some(Self { path, line, separator, width: names.len(), positions }));
                }
            }
        }
        Ok(None)
    }

    /// Whether the header names the column that was asked for at `index`.
    pub fn has_column(&self, index: usize) -> bool {
        self.positions[index].is_some()
    }

    /// Streams the rows below the header.
    pub fn for_each_record(&self, mut visit: impl FnMut(Record<'a>) -> Result<()>) -> Result<()> {
        let path = self.path;
        let mut text = open(path)?;
        for line in 1..=self.line {
            text.skip_until(b'\n').map_err(|error| unreadable(path, line, error))?;
        }
        // With a line feed after every row, the reader's position gives the row's line, whatever blank lines it skipped.
        let mut rows = reader(self.separator).from_reader(text.chain(LAST_LINES.as_bytes()));
        let mut row = csv::StringRecord::new();
        loop {
            let has_row = rows.read_record(&mut row);
            let line = self.line + rows.position().line() - 1 - row.as_slice().matches('\n').count() as u64;
            if !has_row.map_err(|_| unreadable(path, line, "it holds bytes that are not text"))? {
                return Ok(());
            }
            ensure!(
                !row.as_slice().ends_with(LAST_LINES),
                "{}: a quote is never closed: close it or take it out",
                place(path, line + 1)
            );
            if let Some(extra) = row.iter().skip(self.width).find(|cell| !cell.trim().is_empty()) {
                let (place, extra) = (place(path, line), one_line(extra));
                bail!("{place}: `{extra}` is under no column of the header: quote any cell that holds the separator");
            }
            let cell = |position: &Option<usize>| plain_text(position.and_then(|at| row.get(at)).unwrap_or_default());
            if self.positions.iter().any(|position| !cell(position).is_empty()) && !is_fence(row.as_slice()) {
                visit(Record { path, line, cells: self.positions.iter().map(cell).map(str::to_owned).collect() })?;
            }
        }
    }
}

/// A table that was copied out of Markdown keeps its code fence.
fn is_fence(row: &str) -> bool {
    row.trim_start().starts_with("```")
}

fn reader(separator: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).terminator(csv::Terminator::Any(b'\n'));
    builder
}

fn open(path: &Path) -> Result<impl BufRead + use<>> {
    let file = std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file)))
}

fn unreadable(path: &Path, line: u64, error: impl std::fmt::Display) -> anyhow::Error {
    anyhow!(
        "cannot read {} ({error}): it must be a text file in UTF-8, or UTF-16 with a byte-order mark",
        place(path, line)
    )
}

/// Undoes the apostrophe that keeps a spreadsheet from taking text for a formula.
fn plain_text(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@', '\t', '\r'])).unwrap_or(cell)
}

/// Text stays text in a spreadsheet: a formula gets a leading apostrophe, and separators are quoted.
pub fn tsv_cell(text: &str) -> String {
    let mut text = text.to_owned();
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        text.insert(0, '\'');
    }
    if text.starts_with('"') || text.contains(['\t', '\r', '\n']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
