use crate::options::{ProfileOption, StoreOption};
use crate::output::{Format, FormatOption, Table};
use crate::terminal::warn_of_gaps;
use anyhow::{Result, ensure};
use difa_model::one_line;
use std::io::Write;
use std::process::ExitCode;

/// Print one test's profile, and the exception with which it failed
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  difa-profile show inputs/a.xml --profile mc,bb\n  difa-profile show inputs/a.xml --captured"
)]
pub struct Show {
    /// The test's name, as `list` prints it
    test: String,
    /// Print what the test wrote to standard output and error instead
    #[arg(long)]
    captured: bool,
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    output: FormatOption,
}

impl Show {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        let store = store.open()?;
        let test = match difa_exchange::name_meant(&self.test, &store) {
            // An item that was killed with its run has output and no profile.
            name if self.captured && store.output(&name)?.is_some() => name,
            _ => difa_exchange::test_meant(&self.test, &store)?,
        };
        if self.captured
            && let Some(output) = store.output(&test)?
        {
            std::io::stdout().write_all(&output)?;
            return Ok(ExitCode::SUCCESS);
        }
        let header = store.header(&test)?;
        ensure!(!self.captured, "no output was kept: only `run --each` and `run --each-line` capture it");
        warn_of_gaps(&header);
        if let Some(failure) = difa_diagnosis::locate::failure_of(&store, &header)? {
            let lines = failure.message.lines().chain(failure.trace.lines());
            let text: String = lines.map(|line| one_line(&line.replace('\t', "    ")) + "\n").collect();
            // The columns of the other formats are fixed.
            if self.output.format == Format::Text { writeln!(std::io::stdout(), "{text}")? } else { eprint!("{text}") }
        }
        let types = self.profile.resolve(header.types)?;
        let profile = store.profile(&test, types)?;
        let mut table = Table::new(self.output.format, &["profile", "from", "to", "count"])?;
        for kind in types.iter() {
            profile.try_for_each_row(kind, |row| {
                table.row(&[kind.name().into(), row.from.into(), row.to.into(), row.count.into()])
            })?;
        }
        table.finish()?;
        Ok(ExitCode::SUCCESS)
    }
}
