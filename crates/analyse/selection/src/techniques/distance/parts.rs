//! Splits a suite that is too large for all its distances into parts of similar tests.

use super::MetricSpace;

/// Halves `tests` along the line between two that are far apart, until no part has more than `most`.
pub(super) fn split(space: &MetricSpace, tests: Vec<usize>, most: usize) -> Vec<Vec<usize>> {
    if tests.len() <= most {
        return vec![tests];
    }
    let farthest = |distances: &[f64]| {
        let pairs = tests.iter().zip(distances);
        pairs.max_by(|a, b| a.1.total_cmp(b.1)).map_or(tests[0], |(&test, _)| test)
    };
    let from_one = space.distances_from(farthest(&space.distances_from(tests[0], &tests)), &tests);
    let from_other = space.distances_from(farthest(&from_one), &tests);
    let along = from_one.iter().zip(&from_other).map(|(one, other)| one * one - other * other);
    let mut line: Vec<_> = along.zip(tests).collect();
    line.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The widest gap near the middle is the least likely to run through a cluster.
    let gap = |at: usize| line[at].0 - line[at - 1].0;
    let middle = line.len().div_ceil(4)..=line.len() * 3 / 4;
    let cut = middle.max_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or(1);
    let half = |half: &[(f64, usize)]| {
        let mut tests: Vec<_> = half.iter().map(|&(_, test)| test).collect();
        tests.sort_unstable();
        split(space, tests, most)
    };
    [half(&line[..cut]), half(&line[cut..])].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::techniques::Metric;
    use difa_features::{Matrix, MatrixRow};

    #[test]
    fn keeps_families_of_tests_together() {
        let row = |test: u32| MatrixRow { columns: vec![test % 4, 4 + test], counts: vec![100, 1] };
        let matrix =
            Matrix { rows: (0..40).map(row).collect(), types: vec![Default::default(); 44], ..Matrix::default() };
        let mut parts = split(&MetricSpace::new(&matrix, Metric::Euclidean), (0..40).collect(), 10);
        parts.sort();
        assert_eq!(parts, [0, 1, 2, 3].map(|family| (family..40).step_by(4).collect::<Vec<_>>()));
    }
}
