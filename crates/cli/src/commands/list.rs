use crate::options::StoreOption;
use crate::output::{Format, FormatOption, Table};
use anyhow::Result;
use difa_store::State;
use std::process::ExitCode;

/// List the tests in the store
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  difa-profile list\n  difa-profile list --format tsv")]
pub struct List {
    #[command(flatten)]
    output: FormatOption,
}

impl List {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        let (_, tests) = store.open_with_tests()?;
        let mut table = Table::new(self.output.format, &["test", "outcome", "seconds", "state"])?;
        for test in tests {
            let state = match (&test.state, self.output.format) {
                (State::Incomplete(reason), Format::Text) => format!("incomplete: {reason}"),
                (State::Stale(method), Format::Text) => format!("stale: {method} has changed"),
                (state, _) => state.name().to_owned(),
            };
            let seconds = test.header.duration.as_millis() as f64 / 1000.0;
            table.row(&[test.header.name.into(), test.header.outcome.name().into(), seconds.into(), state.into()])?;
        }
        table.finish()?;
        Ok(ExitCode::SUCCESS)
    }
}
