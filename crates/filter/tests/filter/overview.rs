use crate::matrix;
use difa_filter::{Linkage, Metric, MetricSpace, Overview};

fn overview(counts: &[[u64; 2]], is_kept: &[bool]) -> Overview {
    let matrix = matrix(&counts.iter().map(|it| it.to_vec()).collect());
    Overview::build(&MetricSpace::new(&matrix, Metric::Euclidean), Linkage::Average, 1, is_kept)
}

#[test]
fn points_of_a_plane_keep_their_distances_and_the_nearest_kept_one_stands_in() {
    let points = [[1, 1], [9, 1], [9, 4], [2, 3], [14, 2]];
    let overview = overview(&points, &[true, false, false, false, true]);
    assert_eq!(overview.stand_ins, [None, Some(4), Some(4), Some(0), None]);
    for (a, b) in (0..5).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let real = (points[a][0].abs_diff(points[b][0]) as f64).hypot(points[a][1].abs_diff(points[b][1]) as f64);
        let [a, b] = [a, b].map(|test| overview.positions[test].unwrap());
        assert!(((a[0] - b[0]).hypot(a[1] - b[1]) - real).abs() < 1e-3, "{a:?} and {b:?} are not {real} apart");
    }
}

#[test]
fn identical_tests_share_a_point() {
    for count in 0..3 {
        assert_eq!(overview(&vec![[1, 2]; count], &vec![false; count]).positions, vec![Some([0.0; 2]); count]);
    }
}
