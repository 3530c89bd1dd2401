use crate::filtering::{
    ClusterOptions, DEFAULT_SAMPLE, SeedOption, counted, explain, parse_cluster_count, print_tests,
};
use crate::options::{ProfileOption, StoreOption};
use crate::output::{FormatOption, one_line};
use crate::suite::Suite;
use crate::tables::read_table;
use anyhow::{Result, bail};
use difa_filter::{Budget, Selector, next_audits};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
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
        let suite = Suite::open(store, &self.profile)?;
        let has_failed = self.verdicts.as_deref().map(|path| read_verdicts(path, &suite)).transpose()?;
        match has_failed.filter(|verdicts| verdicts.iter().any(Option::is_some)) {
            Some(has_failed) => self.print_neighbours(&suite, &has_failed)?,
            None => self.print_first_sample(&suite)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn print_first_sample(&self, suite: &Suite) -> Result<()> {
        let hierarchy = self.clustering.hierarchy(suite, &suite.features()?, 0)?;
        let seconds = vec![0.0; suite.tests.len()];
        let mut selector = Selector::new(&seconds, Some(self.count), self.seed.seed);
        selector.by_cluster(&hierarchy, Some(1));
        let sample = selector.finish();
        print_tests(self.output.format, sample.iter().map(|choice| explain(suite, choice)))?;
        eprintln!(
            "Audit {}, one from each cluster. Then give a table of `test` and `verdict` to `pursue --verdicts`.",
            counted(sample.len(), "test")
        );
        Ok(())
    }

    fn print_neighbours(&self, suite: &Suite, has_failed: &[Option<bool>]) -> Result<()> {
        let hierarchy = self.clustering.hierarchy(suite, &suite.features()?, self.neighbours.get())?;
        let failures: Vec<_> = (0..has_failed.len()).filter(|&test| has_failed[test] == Some(true)).collect();
        let mut is_audited: Vec<_> = has_failed.iter().map(Option::is_some).collect();
        let next = next_audits(&hierarchy, &failures, &mut is_audited);
        let with_reason = |&(test, failure)| (suite.name(test), format!("near the failure {}", suite.name(failure)));
        print_tests(self.output.format, next.iter().map(with_reason))?;
        let advice = match next.len() {
            0 => "The pursuit is over: no failure has a neighbour left to audit".to_owned(),
            count => format!("Audit {} more, add the verdicts and run this again", count),
        };
        let audited = counted(has_failed.iter().flatten().count(), "audited test");
        eprintln!("{} in {audited}. {advice}.", counted(failures.len(), "failure"));
        Ok(())
    }
}

/// By test: whether it failed, if it was audited. An empty verdict is an audit yet to be done.
fn read_verdicts(path: &Path, suite: &Suite) -> Result<Vec<Option<bool>>> {
    let mut has_failed = vec![None; suite.tests.len()];
    for record in read_table(path, &["test", "verdict"], &[])? {
        let (test, place) = (suite.find_in(&record, &record.cells[0])?, record.place());
        let verdict = match record.cells[1].to_lowercase().as_str() {
            "" => continue,
            "pass" | "passed" => false,
            "fail" | "failed" => true,
            _ => bail!("{place}: `{}` is not a verdict: write `pass` or `fail`", one_line(&record.cells[1])),
        };
        if has_failed[test].replace(verdict) == Some(!verdict) {
            bail!("{place}: `{}` has the other verdict on an earlier line: keep one", one_line(suite.name(test)));
        }
    }
    Ok(has_failed)
}
