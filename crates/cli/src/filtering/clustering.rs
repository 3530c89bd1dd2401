use clap::builder::{PossibleValuesParser, TypedValueParser};
use difa_selection::suite::Clustering;
use difa_selection::techniques::{Budget, Linkage, Metric};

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

    pub fn settings(&self) -> Clustering {
        Clustering { metric: self.metric.unwrap_or_default(), linkage: self.linkage.unwrap_or_default() }
    }
}

pub fn parse_cluster_count(text: &str) -> Result<Budget, &'static str> {
    let count = text.parse().ok().filter(|count| !matches!(count, Budget::Seconds(_)));
    count.ok_or("give a count (40) or a share of the tests up to 100% (10%), above zero")
}
