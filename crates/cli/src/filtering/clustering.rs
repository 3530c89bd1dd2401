use crate::suite::Suite;
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use difa_features::{Features, Matrix, Source};
use difa_filter::{Budget, Hierarchy, Linkage, MAX_EXACT_TESTS, Metric, Space};

/// How many clusters there are, or tests are drawn, when the user does not say.
pub const DEFAULT_SAMPLE: Budget = Budget::Percent(10.0);
/// The most nonzero counts that distances are taken over: 2.4 GB. Beyond it, features are sampled.
const MAX_CELLS: u64 = 200_000_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Clustering")]
pub struct ClusterOptions {
    /// The distance between two tests [default: proportional-binary]
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(Metric::NAMES).try_map(|name| name.parse::<Metric>()))]
    metric: Option<Metric>,
    /// The distance between two clusters [default: average]
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(Linkage::NAMES).try_map(|name| name.parse::<Linkage>()))]
    linkage: Option<Linkage>,
}

impl ClusterOptions {
    pub fn is_given(&self) -> bool {
        self.metric.is_some() || self.linkage.is_some()
    }

    pub fn metric(&self) -> Metric {
        self.metric.unwrap_or_default()
    }

    pub fn linkage(&self) -> Linkage {
        self.linkage.unwrap_or_default()
    }

    /// The counts to take distances over. Says so if the distances will be approximate.
    pub fn matrix(features: &Features) -> Result<Matrix> {
        let matrix = features.matrix(MAX_CELLS)?;
        if matrix.is_sample {
            let (used, all) = (matrix.types.len(), features.unique());
            eprintln!("note: distances are approximate: they use a random {used} of the {all} unique features");
        }
        if matrix.rows.len() > MAX_EXACT_TESTS {
            eprintln!(
                "note: clusters and neighbours are approximate: over {MAX_EXACT_TESTS} tests are first split into parts"
            );
        }
        Ok(matrix)
    }

    pub fn hierarchy(&self, suite: &Suite, features: &Features, neighbours: usize) -> Result<Hierarchy> {
        let matrix = Self::matrix(features)?;
        suite.progress("Clustering", 0, 1);
        let hierarchy = Hierarchy::build(&Space::new(&matrix, self.metric()), self.linkage(), neighbours);
        suite.progress("Clustering", 1, 1);
        Ok(hierarchy)
    }
}

pub fn parse_cluster_count(text: &str) -> Result<Budget, &'static str> {
    let count = text.parse().ok().filter(|count| !matches!(count, Budget::Seconds(_)));
    count.ok_or("give a count (40) or a share of the tests up to 100% (10%), above zero")
}
