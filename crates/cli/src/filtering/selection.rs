//! `select`'s options, and the selection that they make.

use super::{ClusterOptions, DEFAULT_SAMPLE, MAX_PRESENCE_BYTES, SeedOption, SignatureOptions, counted, prepare_blend};
use crate::options::UsageError;
use crate::suite::Suite;
use crate::tables::read_list;
use anyhow::{Result, bail};
use difa_features::Features;
use difa_filter::{Budget, Choice, Reason, Selector};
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
    /// Put first every test that failed, timed out or crashed, whatever the budget
    #[arg(long)]
    keep_failures: bool,
    /// Tests already audited, one per line: they count as covered and are not printed
    #[arg(long, value_name = "FILE")]
    given: Option<PathBuf>,
    #[command(flatten)]
    pub seed: SeedOption,
    #[command(flatten)]
    pub clustering: ClusterOptions,
    #[command(flatten)]
    pub signatures: SignatureOptions,
}

pub struct Selection {
    /// Best first.
    pub chosen: Vec<Choice>,
    /// From `--given`, ascending.
    pub given: Vec<usize>,
    /// How many merged features the chosen and given tests have.
    pub features_kept: u64,
}

impl SelectOptions {
    /// Refuses an option that the technique would ignore. Call it before any long work.
    pub fn check(&self) -> Result<(), UsageError> {
        self.check_technique()?;
        self.require(self.clustering.is_given(), Technique::Cluster, "--metric and --linkage need --by cluster")?;
        let message = "--weights, --min-equivalence and --max-divergence need --by signature";
        self.require(self.signatures.is_given(), Technique::Signature, message)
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

    fn require(&self, is_given: bool, owner: Technique, message: &str) -> Result<(), UsageError> {
        if is_given && owner != self.technique() { Err(UsageError(message.into())) } else { Ok(()) }
    }

    pub fn choose(&self, suite: &Suite, features: &Features) -> Result<Selection> {
        let seconds: Vec<_> = suite.tests.iter().map(|test| test.header.duration.as_secs_f64()).collect();
        if matches!(self.budget, Some(Budget::Seconds(_))) && !seconds.is_empty() && seconds.iter().sum::<f64>() == 0.0
        {
            bail!("these tests have no durations, so a time cannot be the budget: give a count or a share");
        }
        let has_own_size = matches!(self.technique(), Technique::Coverage | Technique::Signature);
        let budget = self.budget.or((!has_own_size).then_some(DEFAULT_SAMPLE));
        let mut selector = Selector::new(&seconds, budget, self.seed.seed);
        let given = self.read_given(suite)?;
        given.iter().for_each(|&test| selector.give(test));
        let is_kept = |&test: &usize| self.keep_failures && suite.tests[test].header.outcome.is_failure();
        (0..seconds.len()).filter(is_kept).for_each(|test| selector.keep(test, Reason::Failure));

        match self.technique() {
            Technique::Coverage if self.exact => self.cover_exactly(&mut selector, features)?,
            Technique::Coverage => match selector.by_coverage(features)? {
                0 => {}
                picks => eprintln!(
                    "note: a sample of the features decided {}; gains are exact",
                    counted(picks, "early pick")
                ),
            },
            Technique::Cluster => {
                let hierarchy = self.clustering.hierarchy(suite, features, 0)?;
                selector.by_cluster(&hierarchy, self.per_cluster.map(NonZeroUsize::get));
            }
            Technique::Signature => {
                selector.by_signature(&self.signatures.weights.load(suite)?, &self.signatures.grouping());
            }
            Technique::Random => selector.at_random(),
            Technique::Blend => selector.by_blend(&prepare_blend(&features.presence(MAX_PRESENCE_BYTES)?)),
        }
        let chosen = selector.finish();
        Ok(Selection { features_kept: features_kept(features, &given, &chosen)?, chosen, given })
    }

    fn technique(&self) -> Technique {
        self.by.unwrap_or(if self.budget.is_some() { Technique::Blend } else { Technique::Coverage })
    }

    fn read_given(&self, suite: &Suite) -> Result<Vec<usize>> {
        let Some(path) = &self.given else { return Ok(Vec::new()) };
        let records = read_list(path, "test")?;
        let mut given =
            records.iter().map(|record| suite.find_in(record, &record.cells[0])).collect::<Result<Vec<_>>>()?;
        given.sort_unstable();
        given.dedup();
        Ok(given)
    }

    fn cover_exactly(&self, selector: &mut Selector, features: &Features) -> Result<()> {
        let presence = features.presence(MAX_PRESENCE_BYTES)?;
        if presence.is_sample() {
            bail!("there are too many features for --exact: leave it out, or choose fewer types with --profile");
        }
        let cover = selector.by_smallest_cover(&presence, self.time_limit.unwrap_or(DEFAULT_TIME_LIMIT))?;
        let (size, bound) = (counted(cover.tests.len(), "test"), cover.lower_bound);
        if cover.tests.len() == bound {
            eprintln!("This cover of {size} is proven smallest.");
        } else {
            eprintln!(
                "This cover of {size} is not proven smallest: the lower bound is {bound}. Try a longer --time-limit."
            );
        }
        Ok(())
    }
}

impl Selection {
    /// How many tests keep how many features.
    pub fn summary(&self, suite: &Suite, features: &Features) -> String {
        if suite.tests.is_empty() {
            return "The store has no tests: record some with `difa-profile run`.".into();
        }
        let (chosen, tests, kept, all) = (self.chosen.len(), suite.tests.len(), self.features_kept, features.unique());
        let share = 100.0 * chosen as f64 / tests as f64;
        let given =
            if self.given.is_empty() { String::new() } else { format!(", with the {} given,", self.given.len()) };
        let (tests, all) = (counted(tests, "test"), counted(all as usize, "unique feature"));
        let keep = if chosen == 1 { "keeps" } else { "keep" };
        format!("{chosen} of {tests} ({share:.1}%){given} {keep} {kept} of {all} ({}).", suite.types)
    }
}

fn features_kept(features: &Features, given: &[usize], chosen: &[Choice]) -> Result<u64> {
    // Counting reads a large suite again, and a plain cover has counted already.
    let counted_gain = |choice: &Choice| match choice.reason {
        Reason::Covers { gain, round: 1 } => Some(gain),
        _ => None,
    };
    if let Some(kept) = chosen.iter().map(counted_gain).sum::<Option<u64>>().filter(|_| given.is_empty()) {
        return Ok(kept);
    }
    let tests: Vec<_> = given.iter().copied().chain(chosen.iter().map(|choice| choice.test)).collect();
    Ok(features.gains(&tests)?.iter().sum())
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok();
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("give a number of seconds")
}
