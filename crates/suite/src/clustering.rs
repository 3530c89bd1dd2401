use crate::Suite;
use anyhow::Result;
use difa_features::{Features, Matrix, Source};
use difa_filter::{Budget, Hierarchy, Linkage, MAX_EXACT_TESTS, Metric, MetricSpace};

/// How many clusters there are, or tests are drawn, when the user does not say.
pub const DEFAULT_SAMPLE: Budget = Budget::Percent(10.0);
/// The most nonzero counts that distances are taken over: 2.4 GB. Beyond it, features are sampled.
const MAX_CELLS: u64 = 200_000_000;

#[derive(Clone, Copy)]
pub struct Clustering {
    pub metric: Metric,
    pub linkage: Linkage,
}

impl Clustering {
    /// The counts to take distances over. Says so if the distances will be approximate.
    pub fn matrix(suite: &Suite, features: &Features) -> Result<Matrix> {
        let matrix = features.matrix(MAX_CELLS)?;
        if matrix.is_sample {
            let (used, all) = (matrix.types.len(), features.unique());
            suite
                .listener
                .note(&format!("distances are approximate: they use a random {used} of the {all} unique features"));
        }
        if matrix.rows.len() > MAX_EXACT_TESTS {
            suite.listener.note(&format!(
                "clusters and neighbours are approximate: over {MAX_EXACT_TESTS} tests are first split into parts"
            ));
        }
        Ok(matrix)
    }

    pub fn hierarchy(&self, suite: &Suite, features: &Features, neighbours: usize) -> Result<Hierarchy> {
        let matrix = Self::matrix(suite, features)?;
        suite.progress("Clustering", 0, 1);
        let hierarchy = Hierarchy::build(&MetricSpace::new(&matrix, self.metric), self.linkage, neighbours);
        suite.progress("Clustering", 1, 1);
        Ok(hierarchy)
    }
}
