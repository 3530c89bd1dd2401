//! Tables on standard output, as text, TSV or JSON.

use crate::terminal::TERMINAL;
use anyhow::{Result, ensure};
use difa_exchange::as_line;
use difa_selection::explanation::Text;
use serde_json::Value;
use std::io::{BufWriter, ErrorKind, StdoutLock, Write};
use std::path::Path;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// Tab-separated, with a header row
    Tsv,
    /// An array of objects
    Json,
}

#[derive(clap::Args)]
pub struct FormatOption {
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
}

/// Text is aligned this many rows at a time, so that a table of any length streams.
const ALIGNED_ROWS: usize = 10_000;

pub struct Table {
    format: Format,
    columns: &'static [&'static str],
    out: BufWriter<StdoutLock<'static>>,
    rows_written: usize,
    unaligned: Vec<Vec<String>>,
    widths: Vec<usize>,
}

impl Table {
    pub fn new(format: Format, columns: &'static [&'static str]) -> Result<Self> {
        let out = BufWriter::new(std::io::stdout().lock());
        let widths = vec![0; columns.len()];
        let mut table = Self { format, columns, out, rows_written: 0, unaligned: Vec::new(), widths };
        match format {
            Format::Text => table.unaligned.push(columns.iter().map(|&name| name.to_owned()).collect()),
            Format::Tsv => writeln!(table.out, "{}", columns.join("\t"))?,
            Format::Json => write!(table.out, "[")?,
        }
        Ok(table)
    }

    pub fn row(&mut self, cells: &[Value]) -> Result<()> {
        match self.format {
            Format::Text => self.unaligned.push(cells.iter().map(|cell| as_line(&plain(cell))).collect()),
            Format::Tsv => writeln!(self.out, "{}", cells.iter().map(tsv_cell).collect::<Vec<_>>().join("\t"))?,
            Format::Json => {
                let keys = self.columns.iter().map(|&name| name.to_owned());
                let object = Value::Object(keys.zip(cells.iter().cloned()).collect());
                write!(self.out, "{}\n{object}", if self.rows_written == 0 { "" } else { "," })?;
            }
        }
        self.rows_written += 1;
        if self.unaligned.len() >= ALIGNED_ROWS { self.write_aligned() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<()> {
        self.write_aligned()?;
        if self.format == Format::Json {
            writeln!(self.out, "\n]")?;
        }
        Ok(self.out.flush()?)
    }

    fn write_aligned(&mut self) -> Result<()> {
        for row in &self.unaligned {
            self.widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.chars().count().clamp(*width, 200));
        }
        for row in self.unaligned.drain(..) {
            let line: String = row.iter().zip(&self.widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect();
            writeln!(self.out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

fn plain(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn tsv_cell(cell: &Value) -> String {
    cell.as_str().map_or_else(|| plain(cell), difa_exchange::tsv_cell)
}

pub fn print_text(Text { text, edits }: Text) -> Result<()> {
    std::io::stdout().write_all(text.as_bytes())?;
    TERMINAL.tell_of_edits(&edits);
    Ok(())
}

/// Call it before long work whose result goes to `file`.
pub fn require_folder_of(file: &Path) -> Result<()> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(folder.is_dir(), "there is no folder {}: create it", folder.display());
    ensure!(!file.is_dir(), "{} is a folder: name a file", file.display());
    Ok(())
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|io| io.kind() == ErrorKind::BrokenPipe)
}
