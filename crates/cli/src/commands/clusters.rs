use crate::filtering::{ClusterOptions, SignatureOptions, parse_cluster_count};
use crate::options::{ProfileOption, StoreOption, UsageError};
use crate::output::{FormatOption, Table};
use anyhow::{Result, bail};
use difa_model::counted;
use difa_selection::techniques::Budget;
use std::process::ExitCode;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Grouping {
    /// Groups of equivalent tests
    Signature,
}

/// Group similar tests
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile clusters --count 40
  difa-profile clusters --count 10% --profile dup --metric jaccard --linkage complete
  difa-profile clusters --by signature --min-equivalence 0.95 --max-divergence 0.5")]
pub struct Clusters {
    /// How many clusters: a count (40) or a share of the tests (10%)
    #[arg(long, value_parser = parse_cluster_count, required_unless_present = "by")]
    count: Option<Budget>,
    /// Group by signatures instead of distances
    #[arg(long, value_enum, ignore_case = true, conflicts_with_all = ["count", "metric", "linkage"])]
    by: Option<Grouping>,
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    output: FormatOption,
    #[command(flatten)]
    _seed: crate::filtering::SeedOption,
    #[command(flatten)]
    clustering: ClusterOptions,
    #[command(flatten)]
    signatures: SignatureOptions,
}

impl Clusters {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        if self.by.is_none() && self.signatures.settings().is_given() {
            bail!(UsageError("--weights, --min-equivalence and --max-divergence need --by signature".into()));
        }
        let suite = store.suite(&self.profile)?;
        let count = self.count.and_then(|count| count.tests(suite.tests.len()));
        let clusters = match count {
            Some(count) => self.clustering.settings().hierarchy(&suite, &suite.features()?, 0)?.cut(count),
            None => self.signatures.settings().groups(&suite)?,
        };
        let mut table = Table::new(self.output.format, &["test", "cluster"])?;
        for (tests, number) in clusters.iter().zip(1usize..) {
            tests.iter().try_for_each(|&test| table.row(&[suite.name(test).into(), number.into()]))?;
        }
        table.finish()?;
        let why = if Some(clusters.len()) < count { ": identical tests are never parted" } else { "" };
        eprintln!("{} in {}{why}.", counted(suite.tests.len(), "test"), counted(clusters.len(), "cluster"));
        Ok(ExitCode::SUCCESS)
    }
}
