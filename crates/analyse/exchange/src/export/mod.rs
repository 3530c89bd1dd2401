//! A suite's counts and coverage, for other tools.

mod lcov;
mod matrix;
mod project;
mod sarif;

pub use lcov::write_lcov;
pub use matrix::{has_more_cells, write_mtx, write_tsv};
pub use sarif::{sarif_of_checks, sarif_of_gaps};

use anyhow::{Context, Result};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

fn write_file<T>(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> Result<T>) -> Result<T> {
    let write = || {
        let mut out = BufWriter::new(File::create(path)?);
        let written = write(&mut out)?;
        out.flush()?;
        anyhow::Ok(written)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
