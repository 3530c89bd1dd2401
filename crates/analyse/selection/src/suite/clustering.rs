use crate::suite::Suite;
use crate::techniques::{Budget, Hierarchy, Linkage, MAX_EXACT_OVERVIEW, MAX_EXACT_TESTS, Metric, MetricSpace};
use anyhow::Result;
use difa_features::{Features, MEMORY_BYTES, Matrix, Source};

/// How many clusters there are, or tests are drawn, when the user does not say.
pub const DEFAULT_SAMPLE: Budget = Budget::Percent(10.0);
/// The most nonzero counts that distances are taken over, at 12 bytes each. Beyond it, features are sampled.
const MAX_CELLS: u64 = 200_000_000;
const _: () = assert!(12 * MAX_CELLS + 4 * (MAX_EXACT_TESTS as u64).pow(2) <= MEMORY_BYTES);
/// A sample that is only drawn and browsed can be smaller.
const OVERVIEW_SAMPLE_CELLS: u64 = MAX_CELLS / 4;

#[derive(Clone, Copy)]
pub struct Clustering {
    pub metric: Metric,
    pub linkage: Linkage,
}

impl Clustering {
    /// The counts for an overview, to be read before the tests are selected. Says so if it will be approximate.
    pub fn overview_matrix(suite: &Suite, features: &Features) -> Result<Matrix> {
        let matrix = features.matrix_ahead_of_selecting(MAX_CELLS, OVERVIEW_SAMPLE_CELLS)?;
        note_approximations(suite, features, &matrix, MAX_EXACT_OVERVIEW);
        Ok(matrix)
    }

    pub fn hierarchy(&self, suite: &Suite, features: &Features, neighbours: usize) -> Result<Hierarchy> {
        let matrix = features.matrix(MAX_CELLS)?;
        note_approximations(suite, features, &matrix, MAX_EXACT_TESTS);
        suite.progress("Clustering", 0, 1);
        let hierarchy = Hierarchy::build(&MetricSpace::new(&matrix, self.metric), self.linkage, neighbours);
        suite.progress("Clustering", 1, 1);
        Ok(hierarchy)
    }
}

fn note_approximations(suite: &Suite, features: &Features, matrix: &Matrix, max_exact_tests: usize) {
    if matrix.is_sample {
        let (used, all) = (matrix.types.len(), features.unique());
        suite
            .listener
            .note(&format!("distances are approximate: they use a random {used} of the {all} unique features"));
    }
    if matrix.rows.len() > max_exact_tests {
        suite.listener.note(&format!(
            "clusters and neighbours are approximate: over {max_exact_tests} tests are first split into parts"
        ));
    }
}
