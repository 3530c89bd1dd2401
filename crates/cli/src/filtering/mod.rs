//! The options and the output that the commands that filter tests share.

mod clustering;
mod report_commands;
mod runnable;
mod selection;
mod signatures;
mod verdicts;

pub use clustering::{ClusterOptions, parse_cluster_count};
pub use report_commands::report_commands;
pub use runnable::SelectionFormatOption;
pub use selection::SelectOptions;
pub use signatures::{SignatureOptions, WeightsOption};
pub use verdicts::{print_verdicts, summarise};

use crate::output::{Format, Table};
use anyhow::Result;
use difa_exchange::as_line;
use difa_model::counted;
use std::io::Write;

#[derive(clap::Args)]
pub struct SeedOption {
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

/// One name per line as text, and otherwise a table with the reasons.
pub fn print_tests<'a>(format: Format, tests: impl IntoIterator<Item = (&'a str, String)>) -> Result<()> {
    if format == Format::Text {
        let lines: String = tests.into_iter().map(|(name, _)| as_line(name) + "\n").collect();
        return Ok(std::io::stdout().write_all(lines.as_bytes())?);
    }
    let mut table = Table::new(format, &["test", "reason"])?;
    tests.into_iter().try_for_each(|(name, reason)| table.row(&[name.into(), reason.into()]))?;
    table.finish()
}
