use crate::filtering::{SelectOptions, SelectionFormatOption};
use crate::options::{ProfileOption, StoreOption};
use anyhow::Result;
use std::process::ExitCode;

/// Print the tests worth running or auditing, best first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile select                              # few tests that keep every feature
  difa-profile select --budget 10% --format tsv    # the best tenth, with reasons
  difa-profile select --profile bbe --exact
  difa-profile select --by coverage --budget 90s --keep-failures
  difa-profile select --by cluster --budget 40 --given audited.txt
  difa-profile select --format surefire > skip.txt && mvn test -Dsurefire.excludesFile=\"$PWD/skip.txt\"
  difa-profile select --format gradle > skip.gradle && gradle test --init-script skip.gradle")]
pub struct Select {
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    output: SelectionFormatOption,
    #[command(flatten)]
    options: SelectOptions,
}

impl Select {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        self.options.check()?;
        let suite = store.suite(&self.profile)?;
        let plan = self.options.plan(&suite)?;
        let features = suite.features()?;
        let selection = plan.choose(&suite, &features)?;
        self.output.print(&suite.tests, selection.chosen.iter().map(|choice| (choice.test, suite.explain(choice))))?;
        eprintln!("{}", selection.summary(&suite, &features));
        Ok(ExitCode::SUCCESS)
    }
}
