use crate::{Counts, generate, having, matrix, tests_of};
use difa_selection::techniques::{Budget, Hierarchy, Linkage, Metric, MetricSpace, Selector};
use serde::Deserialize;
use std::collections::BTreeMap;

/// Written by scripts/scipy_fixtures.py.
#[derive(Deserialize)]
struct Fixture {
    name: String,
    counts: Counts,
    metrics: BTreeMap<String, Expected>,
}

#[derive(Deserialize)]
struct Expected {
    distances: Vec<f64>,
    /// By linkage: cuts, each as every test's cluster.
    clusters: BTreeMap<String, Vec<Vec<usize>>>,
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], case: &str) {
    assert_eq!(found.len(), expected.len(), "{case}");
    for (pair, (found, expected)) in found.iter().zip(expected).enumerate() {
        let tolerance = if *expected == 0.0 { 0.0 } else { 1e-10 * expected + 1e-14 };
        assert!((found - expected).abs() <= tolerance, "{case}, pair {pair}: {found} is not {expected}");
    }
}

#[test]
fn distances_and_clusters_equal_scipys() {
    let fixtures: Vec<Fixture> =
        serde_json::from_str(include_str!("../../../../../fixtures/scipy/suites.json")).unwrap();
    let mut cuts_checked = BTreeMap::<_, usize>::new();
    for fixture in &fixtures {
        // Copies of features merge, and so change nothing.
        let matrix = matrix(&fixture.counts.iter().map(|row| [row, &row[..9]].concat()).collect());
        for (metric, expected) in &fixture.metrics {
            let (space, case) =
                (MetricSpace::new(&matrix, metric.parse().unwrap()), format!("{}, {metric}", fixture.name));
            let distances = space.distances(&Vec::from_iter(0..space.test_count()));
            assert_close(&distances.into_values(), &expected.distances, &case);
            for (linkage, cuts) in &expected.clusters {
                let hierarchy = Hierarchy::build(&space, linkage.parse().unwrap(), 0);
                for labels in cuts {
                    let mut clusters = vec![Vec::new(); labels.iter().max().unwrap() + 1];
                    labels.iter().enumerate().for_each(|(test, &label)| clusters[label].push(test));
                    assert_eq!(hierarchy.cut(clusters.len()), clusters, "{case}, {linkage}");
                    *cuts_checked.entry((metric, linkage)).or_default() += 1;
                }
            }
        }
    }
    assert_eq!(cuts_checked.len(), Metric::NAMES.len() * Linkage::NAMES.len());
}

#[test]
fn the_blocked_kernels_agree_with_one_pair_at_a_time_across_every_block_boundary() {
    for (tests, features) in [(131, 700), (17, 16_000)] {
        let matrix = matrix(&generate(tests as u64, tests, features, 1.0));
        let all = Vec::from_iter(0..tests);
        for metric in Metric::NAMES {
            let space = MetricSpace::new(&matrix, metric.parse().unwrap());
            let plain: Vec<_> = all.iter().flat_map(|&test| space.distances_from(test, &all[test + 1..])).collect();
            assert_close(&space.distances(&all).into_values(), &plain, metric);
        }
    }
}

#[test]
fn neighbours_are_the_nearest_other_tests() {
    let matrix = matrix(&generate(3, 50, 12, 0.5));
    let space = MetricSpace::new(&matrix, Metric::Manhattan);
    let hierarchy = Hierarchy::build(&space, Linkage::Average, 5);
    for test in 0..50 {
        let others: Vec<_> = (0..50).filter(|&other| other != test).collect();
        let mut expected: Vec<_> = others.iter().copied().zip(space.distances_from(test, &others)).collect();
        expected.sort_by(|a, b| a.1.total_cmp(&b.1));
        assert_eq!(hierarchy.neighbours(test), &expected[..5]);
    }
}

#[test]
fn sampling_draws_from_every_cluster_that_no_given_test_stands_for() {
    let families = [0, 0, 0, 1, 1, 1, 2, 2, 2];
    let matrix = matrix(&having(&families.each_ref().map(std::slice::from_ref)));
    let hierarchy = Hierarchy::build(&MetricSpace::new(&matrix, Metric::default()), Linkage::Average, 0);
    assert_eq!(hierarchy.cut(7).len(), 3, "identical tests stay together");
    let drawn = |budget, per_cluster, given: &[usize], seed| {
        let mut selector = Selector::new(&[0.0; 9], Some(Budget::Tests(budget)), seed);
        given.iter().for_each(|&test| selector.give(test));
        selector.by_cluster(&hierarchy, per_cluster);
        let mut drawn: Vec<_> = tests_of(&selector.finish()).into_iter().map(|test| families[test]).collect();
        drawn.sort_unstable();
        drawn
    };
    for seed in 0..20 {
        assert_eq!(drawn(3, None, &[], seed), [0, 1, 2]);
        assert_eq!(drawn(2, None, &[4], seed), [0, 2]);
        assert_eq!(drawn(6, None, &[], seed), [0, 0, 1, 1, 2, 2]);
        assert_eq!(drawn(9, Some(2), &[0], seed), [0, 1, 1, 2, 2]);
    }
}
