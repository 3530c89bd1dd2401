//! A user's text file, read once from start to end, so that a pipe will do, and within limits.

use crate::limits::{MAX_LINE_BYTES, MAX_STREAM_BYTES, MAX_STREAM_LINES, size};
use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

/// The format is told from this many lines that are not blank, among this many in all.
const OPENING_LINES: usize = 20;
const OPENING_LINES_WITH_BLANKS: usize = 10_000;

/// The start of an error message.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub(crate) path: &'a Path,
    /// From 1.
    pub(crate) line: u64,
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}, line {}", self.path.display(), self.line)
    }
}

pub struct Line<'a> {
    pub place: Place<'a>,
    /// Always ends in a line feed.
    pub with_end: String,
}

impl Line<'_> {
    pub fn text(&self) -> &str {
        without_line_end(&self.with_end)
    }

    /// As a spreadsheet saves an empty row, too.
    pub fn is_blank(&self) -> bool {
        self.with_end.bytes().all(|byte| byte.is_ascii_whitespace() || b",;".contains(&byte))
    }

    pub fn require_modern_end(&self) -> Result<()> {
        let place = self.place;
        ensure!(
            !self.text().trim_end().contains('\r'),
            "{place}: lines end in a carriage return alone: save with LF or CRLF"
        );
        Ok(())
    }
}

pub fn without_line_end(text: &str) -> &str {
    text.strip_suffix('\n').map_or(text, |text| text.strip_suffix('\r').unwrap_or(text))
}

/// As a message names it.
pub fn shown_path(path: &Path) -> &Path {
    if path == Path::new("-") { Path::new("standard input") } else { path }
}

pub struct TextFile<'a> {
    pub path: &'a Path,
    reader: BufReader<DecodeReaderBytes<Box<dyn Read>, Vec<u8>>>,
    /// None for a pipe or a device.
    length: Option<u64>,
    max_bytes: u64,
    bytes_read: u64,
    lines_read: u64,
    /// Read, and not yet handed out.
    ahead: VecDeque<Line<'a>>,
}

impl<'a> TextFile<'a> {
    /// The path `-` is standard input.
    pub fn open(path: &'a Path, max_bytes: u64) -> Result<Self> {
        if path == Path::new("-") {
            return Self::of(shown_path(path), Box::new(std::io::stdin()), None, max_bytes);
        }
        let cannot_read = || format!("cannot read {}", path.display());
        let file = File::open(path).with_context(cannot_read)?;
        let metadata = file.metadata().with_context(cannot_read)?;
        ensure!(!metadata.is_dir(), "{} is a folder: name a file", path.display());
        Self::of(path, Box::new(file), metadata.is_file().then_some(metadata.len()), max_bytes)
    }

    fn of(path: &'a Path, bytes: Box<dyn Read>, length: Option<u64>, max_bytes: u64) -> Result<Self> {
        let reader = BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes));
        let mut file = Self { path, reader, length, max_bytes, bytes_read: 0, lines_read: 0, ahead: VecDeque::new() };
        file.limit_to(max_bytes)?;
        Ok(file)
    }

    pub fn limit_to(&mut self, max_bytes: u64) -> Result<()> {
        self.max_bytes = if self.length.is_some() { max_bytes } else { max_bytes.min(MAX_STREAM_BYTES) };
        self.require_within_limit(self.length.unwrap_or(0))
    }

    /// The first lines that are not blank. They are still to be read.
    pub fn opening(&mut self) -> Result<impl Iterator<Item = &Line<'a>>> {
        let mut filled = self.ahead.iter().filter(|line| !line.is_blank()).count();
        while filled < OPENING_LINES && self.ahead.len() < OPENING_LINES_WITH_BLANKS && self.bytes_read < MAX_LINE_BYTES
        {
            let Some(line) = self.read_line()? else { break };
            filled += usize::from(!line.is_blank());
            self.ahead.push_back(line);
        }
        Ok(self.ahead.iter().filter(|line| !line.is_blank()))
    }

    /// `last` is one of the opening lines.
    pub fn skip_through(&mut self, last: Place) {
        self.ahead.retain(|line| line.place.line > last.line);
    }

    pub fn next_line(&mut self) -> Result<Option<Line<'a>>> {
        self.ahead.pop_front().map_or_else(|| self.read_line(), |line| Ok(Some(line)))
    }

    fn read_line(&mut self) -> Result<Option<Line<'a>>> {
        let (mut bytes, place) = (Vec::new(), Place { path: self.path, line: self.lines_read + 1 });
        let read = (&mut self.reader).take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut bytes);
        let length = read.with_context(|| format!("cannot read {place}"))? as u64;
        if length == 0 {
            return Ok(None);
        }
        ensure!(
            length <= MAX_LINE_BYTES,
            "{place} is past the limit of {} for a line: name a text file",
            size(MAX_LINE_BYTES)
        );
        (self.bytes_read, self.lines_read) = (self.bytes_read + length, place.line);
        self.require_within_limit(self.bytes_read)?;
        let may_go_on = self.length.is_some() || place.line <= MAX_STREAM_LINES;
        ensure!(
            may_go_on,
            "{place} is past the limit of {MAX_STREAM_LINES} lines for a pipe or a device: save it as a file"
        );
        if !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
        let with_end = String::from_utf8(bytes).map_err(|_| {
            anyhow!(
                "cannot read {place} (it holds bytes that are not text): it must be a text file in UTF-8, or UTF-16 \
                 with a byte-order mark"
            )
        })?;
        Ok(Some(Line { place, with_end }))
    }

    fn require_within_limit(&self, bytes: u64) -> Result<()> {
        let remedy = match self.length {
            Some(_) => "for such a file: check that it is the right one",
            None => "for a pipe or a device: save it as a file",
        };
        ensure!(
            bytes <= self.max_bytes,
            "{} is past the limit of {} {remedy}",
            self.path.display(),
            size(self.max_bytes)
        );
        Ok(())
    }
}
