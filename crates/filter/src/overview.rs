//! What a reader sees of a suite's distances: clusters, neighbours, stand-ins and a map.

use crate::scaling::positions;
use crate::{Hierarchy, Linkage, MetricSpace};

/// How many tests are on the map of a suite that is too large for exact distances.
const MAPPED_SAMPLE: usize = 5_000;

pub struct Overview {
    pub hierarchy: Hierarchy,
    /// By test: the nearest of the kept tests.
    pub stand_ins: Vec<Option<usize>>,
    /// By test: where it is on the map. A blank test has no place, and no stand-in.
    pub positions: Vec<Option<[f64; 2]>>,
}

impl Overview {
    /// `is_kept` is by test.
    pub fn build(space: &MetricSpace, linkage: Linkage, neighbours: usize, is_kept: &[bool]) -> Self {
        let count = space.test_count();
        let known: Vec<_> = (0..count).filter(|&test| !space.blanks[test]).collect();
        let (mut stand_ins, mut mapped) = (vec![None; count], None);
        let hierarchy = Hierarchy::build_and_inspect(space, linkage, neighbours, |tests, distances| {
            let kept: Vec<_> = (0..tests.len()).filter(|&at| is_kept[tests[at]]).collect();
            for (at, &test) in tests.iter().enumerate().filter(|&(_, &test)| !is_kept[test]) {
                let nearest =
                    kept.iter().min_by(|&&a, &&b| distances.between(at, a).total_cmp(&distances.between(at, b)));
                stand_ins[test] = nearest.map(|&at| tests[at]);
            }
            if tests.len() == known.len() {
                mapped = Some((tests.to_vec(), positions(distances)));
            }
        });
        let (tests, points) = mapped.unwrap_or_else(|| {
            let size = known.len().min(MAPPED_SAMPLE);
            let sample: Vec<_> = (0..size).map(|at| known[at * known.len() / size]).collect();
            let points = if size > 0 { positions(&space.distances(&sample)) } else { Vec::new() };
            (sample, points)
        });
        let mut positions = vec![None; count];
        tests.into_iter().zip(points).for_each(|(test, point)| positions[test] = Some(point));
        Self { hierarchy, stand_ins, positions }
    }
}
