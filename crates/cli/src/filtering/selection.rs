//! `select`'s options.

use super::{ClusterOptions, SeedOption, SignatureOptions};
use crate::options::UsageError;
use anyhow::Result;
use difa_selection::suite::{Failures, SelectionPlan, Suite};
use difa_selection::techniques::Budget;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Technique {
    /// Greedily, until every feature is covered or the budget is spent
    Coverage,
    /// At random from each cluster of similar tests
    Cluster,
    /// One from each group of equivalent tests
    Signature,
    /// At random, as a baseline
    Random,
    /// The order most likely to reveal defects early
    Blend,
}

#[derive(clap::Args)]
pub struct SelectOptions {
    /// How to choose [default: blend with a budget, else coverage]
    #[arg(long, value_enum, ignore_case = true, value_name = "TECHNIQUE")]
    by: Option<Technique>,
    /// The most to choose: a count (50), a share (10%) or a time (90s) [default: 10% for cluster, random and blend]
    #[arg(long)]
    budget: Option<Budget>,
    /// Find a smallest cover, and say whether it is proven
    #[arg(long, conflicts_with = "budget")]
    exact: bool,
    /// How long --exact may search [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "exact", value_parser = parse_seconds)]
    time_limit: Option<Duration>,
    /// With --by cluster: draw this many tests from each cluster, of fewer clusters
    #[arg(long, value_name = "N")]
    per_cluster: Option<NonZeroUsize>,
    /// Keep every test that failed, timed out or crashed, even beyond the budget [default: they come first, as far as it goes]
    #[arg(long)]
    keep_failures: bool,
    /// Choose by the profiles alone, as if no test had failed
    #[arg(long, conflicts_with = "keep_failures")]
    ignore_outcomes: bool,
    /// Tests already audited, one per line: they count as covered and are not printed
    #[arg(long, value_name = "FILE")]
    given: Option<PathBuf>,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    clustering: ClusterOptions,
    #[command(flatten)]
    signatures: SignatureOptions,
}

impl SelectOptions {
    /// Refuses an option that the technique would ignore. Call it before any long work.
    pub fn check(&self) -> Result<(), UsageError> {
        self.check_technique()?;
        self.require(self.clustering.is_given(), Technique::Cluster, "--metric and --linkage need --by cluster")?;
        let message = "--weights, --min-equivalence and --max-divergence need --by signature";
        self.require(self.signatures.settings().is_given(), Technique::Signature, message)
    }

    /// As [`Self::check`], for a command that has its own use for distances and signatures.
    pub fn check_technique(&self) -> Result<(), UsageError> {
        self.require(self.exact, Technique::Coverage, "--exact needs --by coverage")?;
        self.require(self.per_cluster.is_some(), Technique::Cluster, "--per-cluster needs --by cluster")
    }

    /// The options of distances and signatures that the technique ignores.
    pub fn unused(&self) -> Vec<&'static str> {
        let owners: [(_, &[_]); 2] = [
            (Technique::Cluster, &["--metric", "--linkage"]),
            (Technique::Signature, &["--weights", "--min-equivalence", "--max-divergence"]),
        ];
        owners.iter().filter(|(owner, _)| *owner != self.technique()).flat_map(|it| it.1).copied().collect()
    }

    /// As `--by` takes it.
    pub fn technique_name(&self) -> String {
        clap::ValueEnum::to_possible_value(&self.technique()).map(|it| it.get_name().to_owned()).unwrap_or_default()
    }

    fn require(&self, is_given: bool, owner: Technique, message: &str) -> Result<(), UsageError> {
        if is_given && owner != self.technique() { Err(UsageError(message.into())) } else { Ok(()) }
    }

    pub fn plan(&self, suite: &Suite) -> Result<SelectionPlan> {
        let technique = match self.technique() {
            Technique::Coverage if self.exact => difa_selection::suite::Technique::SmallestCover {
                time_limit: self.time_limit.unwrap_or(DEFAULT_TIME_LIMIT),
            },
            Technique::Coverage => difa_selection::suite::Technique::Coverage,
            Technique::Cluster => difa_selection::suite::Technique::Cluster { per_cluster: self.per_cluster },
            Technique::Signature => difa_selection::suite::Technique::Signature,
            Technique::Random => difa_selection::suite::Technique::Random,
            Technique::Blend => difa_selection::suite::Technique::Blend,
        };
        let given = self.given.as_deref().map(|path| difa_exchange::read_tests(path, suite)).transpose()?;
        Ok(SelectionPlan {
            technique,
            budget: self.budget,
            companions: None,
            failures: match (self.keep_failures, self.ignore_outcomes) {
                (true, _) => Failures::KeepAll,
                (_, true) => Failures::Ignore,
                _ => Failures::First,
            },
            given: given.unwrap_or_default(),
            seed: self.seed.seed,
            clustering: self.clustering.settings(),
            signatures: self.signatures.settings(),
        })
    }

    fn technique(&self) -> Technique {
        self.by.unwrap_or(if self.budget.is_some() { Technique::Blend } else { Technique::Coverage })
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    difa_model::parse_duration(text).ok_or("give a number of seconds")
}
