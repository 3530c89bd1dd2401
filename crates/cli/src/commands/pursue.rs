use crate::filtering::{ClusterOptions, SeedOption, parse_cluster_count, print_tests};
use crate::options::{ProfileOption, StoreOption};
use crate::output::FormatOption;
use anyhow::Result;
use difa_exchange::read_verdicts;
use difa_model::counted;
use difa_selection::suite::{DEFAULT_SAMPLE, Pursuit, Suite};
use difa_selection::techniques::Budget;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

/// Print the tests to audit next: a sample of the clusters, then the neighbours of each failure
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile pursue --count 40                # the first sample
  difa-profile pursue --verdicts verdicts.csv   # add each verdict to the file, and repeat until nothing is printed")]
pub struct Pursue {
    /// A table of `test` and `verdict` (pass or fail), for all the tests audited so far
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,
    /// How many of each failure's nearest tests to audit
    #[arg(long, value_name = "N", default_value = "5")]
    neighbours: NonZeroUsize,
    /// How many clusters the first sample is drawn from: a count (40) or a share of the tests (10%)
    #[arg(long, value_parser = parse_cluster_count, default_value_t = DEFAULT_SAMPLE)]
    count: Budget,
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    output: FormatOption,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    clustering: ClusterOptions,
}

impl Pursue {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        let suite = store.suite(&self.profile)?;
        let has_failed = self.verdicts.as_deref().map(|path| read_verdicts(path, &suite)).transpose()?;
        match has_failed.filter(|verdicts| verdicts.iter().any(Option::is_some)) {
            Some(has_failed) => self.print_neighbours(&suite, &has_failed)?,
            None => self.print_first_sample(&suite)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn print_first_sample(&self, suite: &Suite) -> Result<()> {
        let sample =
            Pursuit { suite, clustering: self.clustering.settings() }.first_sample(self.count, self.seed.seed)?;
        print_tests(self.output.format, sample.iter().map(|choice| (suite.name(choice.test), suite.explain(choice))))?;
        eprintln!(
            "Audit {}, one from each cluster. Then give a table of `test` and `verdict` to `pursue --verdicts`.",
            counted(sample.len(), "test")
        );
        Ok(())
    }

    fn print_neighbours(&self, suite: &Suite, has_failed: &[Option<bool>]) -> Result<()> {
        let next = Pursuit { suite, clustering: self.clustering.settings() }.next(has_failed, self.neighbours.get())?;
        let with_reason = |&(test, failure)| (suite.name(test), format!("near the failure {}", suite.name(failure)));
        print_tests(self.output.format, next.iter().map(with_reason))?;
        let advice = match next.len() {
            0 => "The pursuit is over: no failure has a neighbour left to audit".to_owned(),
            count => format!("Audit {} more, add the verdicts and run this again", count),
        };
        let failures = has_failed.iter().filter(|&&verdict| verdict == Some(true)).count();
        let audited = counted(has_failed.iter().flatten().count(), "audited test");
        eprintln!("{} in {audited}. {advice}.", counted(failures, "failure"));
        Ok(())
    }
}
