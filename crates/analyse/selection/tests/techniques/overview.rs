use crate::matrix;
use difa_selection::techniques::{Linkage, MAX_EXACT_OVERVIEW, Metric, MetricSpace, Overview};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn overview(counts: &[[u64; 2]]) -> Overview {
    let matrix = matrix(&counts.iter().map(|it| it.to_vec()).collect());
    Overview::build(&MetricSpace::new(&matrix, Metric::Euclidean), Linkage::Average, 1)
}

fn distance(a: [u64; 2], b: [u64; 2]) -> f64 {
    (a[0].abs_diff(b[0]) as f64).hypot(a[1].abs_diff(b[1]) as f64)
}

fn distance_on_map(overview: &Overview, tests: [usize; 2]) -> f64 {
    let [a, b] = tests.map(|test| overview.positions[test].unwrap());
    (a[0] - b[0]).hypot(a[1] - b[1])
}

#[test]
fn points_of_a_plane_keep_their_distances() {
    let points = [[1, 1], [9, 1], [9, 4], [2, 3], [14, 2]];
    let overview = overview(&points);
    for (a, b) in (0..5).flat_map(|a| (0..a).map(move |b| (a, b))) {
        assert!((distance_on_map(&overview, [a, b]) - distance(points[a], points[b])).abs() < 1e-3, "{a} and {b}");
    }
}

#[test]
fn identical_tests_share_a_point() {
    for count in 0..3 {
        assert_eq!(overview(&vec![[1, 2]; count]).positions, vec![Some([0.0; 2]); count]);
    }
}

#[test]
fn a_large_suite_is_all_on_the_map_with_nearly_the_right_neighbours() {
    let mut generator = ChaCha8Rng::seed_from_u64(1);
    // More are identical than fit in a part.
    let point =
        |test| if test % 5 == 0 { [4500, 2500] } else { [9000, 5000].map(|end| generator.random_range(1..end)) };
    let points: Vec<_> = (0..MAX_EXACT_OVERVIEW + 1000).map(point).collect();
    let overview = overview(&points);
    let checked: Vec<_> = (0..points.len()).step_by(13).collect();
    let mut right_neighbours = 0;
    for &test in &checked {
        let from_test = |other: usize| distance(points[test], points[other]);
        assert!((distance_on_map(&overview, [test, 1]) - from_test(1)).abs() < 1.0);
        let found = from_test(overview.hierarchy.neighbours(test)[0].0);
        right_neighbours += usize::from((0..points.len()).all(|other| other == test || from_test(other) >= found));
    }
    assert!(100 * right_neighbours >= 99 * checked.len());
    assert_eq!(overview.hierarchy.cut(points.len())[0], Vec::from_iter((0..points.len()).step_by(5)));
    assert_eq!(overview.hierarchy.cut(600).len(), 600);
}
