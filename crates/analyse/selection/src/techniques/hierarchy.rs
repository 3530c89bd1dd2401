//! Agglomerative clustering, and each test's nearest neighbours from the same distances.

use crate::techniques::{MetricSpace, PairDistances};
use petgraph::unionfind::UnionFind;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    Average,
    Single,
    Complete,
    Ward,
}

impl Linkage {
    pub const NAMES: [&str; 4] = ["average", "single", "complete", "ward"];

    fn method(self) -> kodama::Method {
        match self {
            Self::Average => kodama::Method::Average,
            Self::Single => kodama::Method::Single,
            Self::Complete => kodama::Method::Complete,
            Self::Ward => kodama::Method::Ward,
        }
    }
}

impl FromStr for Linkage {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let position = Self::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
        let linkage = position.map(|position| [Self::Average, Self::Single, Self::Complete, Self::Ward][position]);
        linkage.ok_or_else(|| format!("choose from {}", Self::NAMES.join(", ")))
    }
}

/// Joins the clusters of two tests.
struct Merge {
    tests: [usize; 2],
    height: f64,
}

pub struct Hierarchy {
    /// Lowest first.
    merges: Vec<Merge>,
    neighbours: Vec<Vec<(usize, f64)>>,
    /// Ascending. They are in no merge, and are nobody's neighbours.
    blanks: Vec<usize>,
}

impl Hierarchy {
    /// Clusters the suite, and notes that many `neighbours` of each test. The parts of a suite that is too large are
    /// clustered apart, and joined last.
    pub fn build(space: &MetricSpace, linkage: Linkage, neighbours: usize) -> Self {
        Self::of_parts(space, space.parts(), linkage, neighbours, |_, _| {})
    }

    /// Shows each part's tests and distances to `inspect`, before clustering uses them up.
    pub(crate) fn of_parts(
        space: &MetricSpace,
        mut parts: Vec<Vec<usize>>,
        linkage: Linkage,
        neighbours: usize,
        mut inspect: impl FnMut(&[usize], &PairDistances),
    ) -> Self {
        let blanks = (0..space.test_count()).filter(|&test| space.blanks[test]).collect();
        let mut hierarchy = Self { blanks, merges: Vec::new(), neighbours: vec![Vec::new(); space.test_count()] };
        parts.iter_mut().for_each(|tests| tests.retain(|&test| !space.blanks[test]));
        parts.retain(|tests| !tests.is_empty());
        for tests in &parts {
            let distances = space.distances(tests);
            inspect(tests, &distances);
            hierarchy.note_neighbours(tests, &distances, neighbours);
            // kodama numbers each new cluster after the tests, so this holds one test of each.
            let mut members = tests.clone();
            for step in kodama::linkage(&mut distances.into_values(), tests.len(), linkage.method()).steps() {
                let tests = [members[step.cluster1], members[step.cluster2]];
                members.push(tests[0]);
                hierarchy.merges.push(Merge { tests, height: step.dissimilarity });
            }
        }
        let joins = parts.windows(2).map(|pair| Merge { tests: [pair[0][0], pair[1][0]], height: f64::INFINITY });
        hierarchy.merges.extend(joins);
        if parts.len() > 1 {
            let repeats = space.repeats(parts.iter().flatten().copied());
            hierarchy.merges.extend(repeats.map(|tests| Merge { tests, height: 0.0 }));
        }
        hierarchy.merges.sort_by(|a, b| a.height.total_cmp(&b.height));
        let mut joined = UnionFind::new(space.test_count());
        hierarchy.merges.retain(|merge| joined.union(merge.tests[0], merge.tests[1]));
        hierarchy
    }

    /// The tests of `count` clusters, in the order of their first tests. Tests at no distance are never parted, so
    /// there may be fewer. Each blank test is alone, unless that takes over half of the clusters from tests that differ:
    /// then they share one.
    pub fn cut(&self, count: usize) -> Vec<Vec<usize>> {
        let (tests, blanks) = (self.neighbours.len(), self.blanks.len());
        if count <= 1 {
            return Vec::from_iter((tests > 0).then(|| (0..tests).collect()));
        }
        let (known, identical) = (tests - blanks, self.merges.partition_point(|merge| merge.height == 0.0));
        let are_alone = blanks <= count / 2 || blanks + known - identical <= count;
        let mut sets = UnionFind::new(tests);
        for merge in &self.merges[..known.saturating_sub(count - if are_alone { blanks } else { 1 }).max(identical)] {
            sets.union(merge.tests[0], merge.tests[1]);
        }
        for pair in self.blanks.windows(2).filter(|_| !are_alone) {
            sets.union(pair[0], pair[1]);
        }
        let mut clusters = vec![Vec::new(); tests];
        sets.into_labeling().into_iter().enumerate().for_each(|(test, label)| clusters[label].push(test));
        clusters.retain(|cluster| !cluster.is_empty());
        clusters.sort_by_key(|cluster| cluster[0]);
        clusters
    }

    pub(crate) fn is_blank(&self, test: usize) -> bool {
        self.blanks.binary_search(&test).is_ok()
    }

    /// Tests with their distances, nearest first, and in the suite's order where equally near.
    pub fn neighbours(&self, test: usize) -> &[(usize, f64)] {
        &self.neighbours[test]
    }

    /// Adds to the neighbours that are known, so groups of tests may overlap.
    pub(crate) fn note_neighbours(&mut self, tests: &[usize], distances: &PairDistances, wanted: usize) {
        let Some(last) = wanted.checked_sub(1) else { return };
        let bound = |nearest: &[(usize, f64)]| nearest.get(last).map_or(f64::INFINITY, |last| last.1);
        let are_new = tests.iter().all(|&test| self.neighbours[test].is_empty());
        // By position: what a test must beat to be among the nearest so far.
        let mut to_beat: Vec<_> = tests.iter().map(|&test| bound(&self.neighbours[test])).collect();
        for a in 0..tests.len() {
            for b in a + 1..tests.len() {
                let distance = distances.between(a, b);
                for (from, to) in [(a, tests[b]), (b, tests[a])] {
                    let is_new = || are_new || self.neighbours[tests[from]].iter().all(|near| near.0 != to);
                    if distance < to_beat[from] && is_new() {
                        let nearest = &mut self.neighbours[tests[from]];
                        nearest
                            .insert(nearest.partition_point(|near| (near.1, near.0) < (distance, to)), (to, distance));
                        nearest.truncate(wanted);
                        to_beat[from] = bound(nearest);
                    }
                }
            }
        }
    }
}
