use crate::filtering::{SelectOptions, Selection, explain, print_tests};
use crate::options::{ProfileOption, StoreOption};
use crate::output::FormatOption;
use crate::suite::Suite;
use anyhow::Result;
use std::process::ExitCode;

/// Print the tests worth running or auditing, best first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile select                              # few tests that keep every feature
  difa-profile select --budget 10% --format tsv    # the best tenth, with reasons
  difa-profile select --profile bbe --exact
  difa-profile select --by coverage --budget 90s --keep-failures
  difa-profile select --by cluster --budget 40 --given audited.txt")]
pub struct Select {
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    output: FormatOption,
    #[command(flatten)]
    options: SelectOptions,
}

impl Select {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        self.options.check()?;
        let suite = Suite::open(store, &self.profile)?;
        let features = suite.features()?;
        let selection = self.options.choose(&suite, &features)?;
        self.print(&suite, &selection)?;
        eprintln!("{}", selection.summary(&suite, &features));
        Ok(ExitCode::SUCCESS)
    }

    fn print(&self, suite: &Suite, selection: &Selection) -> Result<()> {
        print_tests(self.output.format, selection.chosen.iter().map(|choice| explain(suite, choice)))
    }
}
