//! Splits lines into cells. `csv_core`, unlike `csv`, shows which cells were quoted, and so meant their spaces.

use super::spelling::{unescaped, without_apostrophe};
use super::text_file::without_line_end;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};
use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct Cell<'a> {
    /// As in the file.
    written: &'a str,
    /// Without its quotes.
    content: &'a str,
}

impl<'a> Cell<'a> {
    /// Without stray spaces, and without the apostrophe that guards a formula.
    pub fn text(self) -> &'a str {
        without_apostrophe(if self.written.starts_with('"') { self.content } else { self.content.trim() })
    }

    /// The names that it may stand for, the most exact first: its writer may have been `list`, a spreadsheet or a person.
    pub(super) fn readings(self) -> impl Iterator<Item = Cow<'a, str>> {
        let both = |text: &'a str| [without_apostrophe(text), text].map(Cow::from);
        both(self.content)
            .into_iter()
            .chain(unescaped(self.written.trim()).map(Cow::from))
            .chain(both(self.content.trim()))
    }
}

pub struct Row {
    reader: Reader,
    written: String,
    contents: Vec<u8>,
    /// Where each cell lies in `written` and in `contents`.
    cells: Vec<(Range<usize>, Range<usize>)>,
    is_whole: bool,
}

impl Row {
    pub fn new(separator: u8) -> Self {
        let mut reader = ReaderBuilder::new().delimiter(separator).terminator(Terminator::Any(b'\n')).build();
        // It would drop a byte-order mark from the first thing that it reads, though that is part of a name here.
        reader.read_field(b"\n", &mut [0]);
        Self { reader, written: String::new(), contents: Vec::new(), cells: Vec::new(), is_whole: true }
    }

    /// Begins a row, or goes on with one whose quote is open. Says whether the row is whole.
    pub fn add_line(&mut self, line: &str) -> bool {
        if std::mem::take(&mut self.is_whole) {
            self.written.clear();
            self.contents.clear();
            self.cells.clear();
        }
        let (mut read, mut filled) = (self.written.len(), self.contents.len());
        self.written.push_str(line);
        self.contents.resize(filled + line.len(), 0);
        while read < self.written.len() {
            let (result, taken, given) =
                self.reader.read_field(&self.written.as_bytes()[read..], &mut self.contents[filled..]);
            (read, filled) = (read + taken, filled + given);
            if let ReadFieldResult::Field { record_end } = result {
                let (written_from, content_from) = self.cells.last().map_or((0, 0), |last| (last.0.end, last.1.end));
                self.cells.push((written_from..read, content_from..filled));
                self.is_whole = record_end;
            }
        }
        self.contents.truncate(filled);
        self.is_whole
    }

    pub fn written(&self) -> &str {
        &self.written
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// A missing cell is empty.
    pub fn cell(&self, at: usize) -> Cell<'_> {
        let Some((written, content)) = self.cells.get(at).cloned() else { return Cell::default() };
        let padded = &self.written[written.start..written.end - 1];
        let written = match padded.starts_with('"') {
            true => padded.trim_end(),
            false if at + 1 == self.width() => without_line_end(&self.written[written]),
            false => padded,
        };
        // What follows a closing quote, and the carriage return of a line's end, were taken for content.
        let content = &self.contents[content.start..content.end - (padded.len() - written.len())];
        Cell { written, content: std::str::from_utf8(content).expect("only ASCII was taken out of text") }
    }
}
