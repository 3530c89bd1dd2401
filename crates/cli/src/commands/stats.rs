use crate::options::{ProfileOption, StoreOption};
use crate::output::{FormatOption, Table};
use anyhow::Result;
use std::process::ExitCode;

/// Count the features of each profile type, and how many are left once those with equal counts in every test are merged
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  difa-profile stats\n  difa-profile stats --profile bb,dup --format tsv")]
pub struct Stats {
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    output: FormatOption,
}

impl Stats {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        let suite = store.suite(&self.profile)?;
        let features = suite.features()?;
        let mut table = Table::new(self.output.format, &["profile", "features", "unique"])?;
        for count in features.counts() {
            table.row(&[count.kind.name().into(), count.features.into(), count.unique.into()])?;
        }
        table.finish()?;
        let total: u64 = features.counts().iter().map(|count| count.features).sum();
        eprintln!(
            "Tests: {}. Features of these types together: {total}, {} unique.",
            suite.tests.len(),
            features.unique()
        );
        Ok(ExitCode::SUCCESS)
    }
}
