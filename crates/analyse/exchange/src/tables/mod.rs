//! Tables and lists, read as people save them.

mod rows;
mod spelling;
mod text_file;

pub use rows::Cell;
pub use spelling::{as_line, tsv_cell, unescaped};
pub use text_file::{Line, Place, TextFile, shown_path};

use crate::limits::{MAX_LINE_BYTES, MAX_LIST_BYTES, MAX_TESTS, size};
use anyhow::{Result, bail, ensure};
use difa_model::one_line;
use rows::Row;
use spelling::{is_fence, without_apostrophe};
use std::borrow::Cow;
use std::path::Path;

const SEPARATORS: [u8; 3] = [b'\t', b',', b';'];

/// Visits two columns of a table. Other columns are ignored.
pub fn read_table<'a>(
    mut file: TextFile<'a>,
    columns: [&str; 2],
    visit: impl FnMut([Cell; 2], Place<'a>) -> Result<()>,
) -> Result<()> {
    file.limit_to(MAX_LIST_BYTES)?;
    let Some(header) = file.opening()?.find_map(|line| Header::parse(line, columns, 2)) else {
        file.opening()?.try_for_each(Line::require_modern_end)?;
        bail!("{} has no header row with the columns `{}`: add one", file.path.display(), columns.join("` and `"));
    };
    header.for_each_row(file, visit)
}

/// Visits one name per line, or else the column `test` of a table. A line that `is_known` is a name as it stands, even
/// if it looks like a header or has spaces around it.
pub fn read_list<'a>(
    path: &'a Path,
    is_known: impl Fn(&str) -> bool,
    mut visit: impl FnMut(&str, Place<'a>) -> Result<()>,
) -> Result<()> {
    let (mut file, mut count) = (TextFile::open(path, MAX_LIST_BYTES)?, 0);
    let mut visit = |name: &str, place| {
        count += 1;
        ensure!(count <= MAX_TESTS, "{} is past the limit of {MAX_TESTS} names: split it", path.display());
        visit(name, place)
    };
    let header = file.opening()?.find_map(|line| Header::parse(line, ["test"], 1).filter(|_| !is_known(line.text())));
    if let Some(header) = header {
        return header.for_each_row(file, |[cell], place| visit(&name_in(cell, &is_known), place));
    }
    while let Some(line) = file.next_line()? {
        let (text, typed) = (line.text(), without_apostrophe(line.text().trim()));
        let has_one_reading = text == typed && !text.starts_with('"') && !text.contains('\r') && !is_fence(text);
        if !has_one_reading && let Some(name) = readings_of_line(text).find(|name| is_known(name)) {
            visit(&name, line.place)?;
        } else if !typed.is_empty() && !is_fence(typed) {
            line.require_modern_end()?;
            visit(typed, line.place)?;
        }
    }
    Ok(())
}

/// The most exact reading of the cell that `is_known`, or else its text.
pub fn name_in<'a>(cell: Cell<'a>, is_known: impl Fn(&str) -> bool) -> Cow<'a, str> {
    cell.readings().find(|name| is_known(name)).unwrap_or(cell.text().into())
}

/// The most exact first: as `select` printed it, as it was cut out of a table, and as it was typed.
fn readings_of_line(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let trimmed = text.trim();
    let quoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let from_cell = quoted.map(|cell| without_apostrophe(cell).replace("\"\"", "\""));
    let exact = [
        unescaped(text).map(Cow::from),
        Some(text.into()),
        unescaped(trimmed).map(Cow::from),
        from_cell.map(Cow::from),
    ];
    exact.into_iter().flatten().chain([without_apostrophe(trimmed), trimmed].map(Cow::from))
}

/// Where a table starts, and how it is laid out.
pub struct Header<'a, const COLUMNS: usize> {
    place: Place<'a>,
    separator: u8,
    width: usize,
    positions: [Option<usize>; COLUMNS],
}

impl<'a, const COLUMNS: usize> Header<'a, COLUMNS> {
    /// If the line names the first `required` of the `columns`.
    pub fn parse(line: &Line<'a>, columns: [&str; COLUMNS], required: usize) -> Option<Self> {
        line.require_modern_end().ok()?;
        SEPARATORS.into_iter().find_map(|separator| {
            let mut row = Row::new(separator);
            let width = row.add_line(&line.with_end).then(|| row.width())?;
            let positions =
                columns.map(|column| (0..width).find(|&at| row.cell(at).text().trim().eq_ignore_ascii_case(column)));
            (!positions[..required].contains(&None)).then_some(Self { place: line.place, separator, width, positions })
        })
    }

    pub fn has_column(&self, column: usize) -> bool {
        self.positions[column].is_some()
    }

    /// Streams the rows below the header that are not blank, with their cells in the order that was asked for.
    pub fn for_each_row(
        &self,
        mut file: TextFile<'a>,
        mut visit: impl FnMut([Cell; COLUMNS], Place<'a>) -> Result<()>,
    ) -> Result<()> {
        file.skip_through(self.place);
        let mut row = Row::new(self.separator);
        while let Some(mut line) = file.next_line()? {
            let place = line.place;
            if line.text().is_empty() || is_fence(line.text()) {
                continue;
            }
            while !row.add_line(&line.with_end) {
                let is_short = row.written().len() as u64 <= MAX_LINE_BYTES;
                ensure!(is_short, "{place}: a quote is not closed within the limit of {}", size(MAX_LINE_BYTES));
                let Some(next) = file.next_line()? else {
                    bail!("{place}: a quote is never closed: close it or take it out")
                };
                line = next;
            }
            if let Some(extra) =
                (self.width..row.width()).map(|at| row.cell(at).text()).find(|text| !text.trim().is_empty())
            {
                let extra = one_line(extra);
                bail!("{place}: `{extra}` is under no column of the header: quote any cell that holds the separator");
            }
            let cells = self.positions.map(|position| position.map(|at| row.cell(at)).unwrap_or_default());
            if cells.iter().any(|cell| !cell.text().is_empty()) {
                visit(cells, place)?;
            }
        }
        Ok(())
    }
}
