use crate::{Counts, matrix, with_features};
use difa_selection::techniques::{
    Blend, Defects, Evaluation, Hierarchy, Linkage, Measurement, Metric, MetricSpace, Technique,
};

/// A hundred tests in ten families of ten identical ones.
fn families() -> Counts {
    (0..100).map(|test| (0..10).map(|feature| u64::from(feature == test / 10)).collect()).collect()
}

#[track_caller]
fn at(measurements: &[Measurement], technique: Technique, percent: Option<f64>) -> &Measurement {
    measurements.iter().find(|measured| measured.technique == technique && measured.percent == percent).unwrap()
}

#[test]
fn one_test_per_family_finds_a_defect_as_often_as_its_family_shows_it() {
    // All of one family shows the first defect, and half of another the second: 75% on average.
    let defects = Defects::new(100, [(0..10).collect(), (10..15).collect()]);
    let evaluation = Evaluation { defects: &defects, replications: 2000, seed: 0 };
    let presence = with_features(&families(), |features| features.presence(u64::MAX).unwrap());
    let hierarchy = Hierarchy::build(&MetricSpace::new(&matrix(&families()), Metric::default()), Linkage::Average, 5);
    let groups = hierarchy.cut(10);
    for measured in [
        at(&evaluation.coverage(&presence), Technique::Coverage, None),
        at(&evaluation.coverage(&presence), Technique::Coverage, Some(10.0)),
        at(&evaluation.clustering(&hierarchy), Technique::Cluster, Some(10.0)),
        at(&evaluation.signature(&groups), Technique::Signature, None),
        at(
            &evaluation
                .blend(&Blend::new(with_features(&families(), |features| features.sightings(u64::MAX).unwrap()))),
            Technique::Blend,
            Some(10.0),
        ),
    ] {
        assert_eq!((measured.selected.mean, measured.selected.margin), (10.0, Some(0.0)), "{measured:?}");
        // The standard deviation is 25, so the margin is 1.96 * 25 / sqrt(2000).
        assert!((measured.defects.margin.unwrap() - 1.096).abs() < 0.01, "{measured:?}");
        assert!((measured.defects.mean - 75.0).abs() < 2.2, "{measured:?}");
        assert!((measured.tests_per_defect.unwrap().mean - 10.0 / 1.5).abs() < 0.2, "{measured:?}");
        assert_eq!(measured.random_failures, 1.5);
    }
    for random in evaluation.random() {
        assert!(
            (random.defects.mean - random.random_defects).abs() < 2.0 * random.defects.margin.unwrap(),
            "{random:?}"
        );
    }
    let once = with_features(&families(), |features| evaluation.coverage_once(features).unwrap());
    assert_eq!((once[0].replications, once[0].selected.mean, once[0].defects.margin), (1, 10.0, None));
}

#[test]
fn pursuit_follows_a_chain_of_failures_to_its_end() {
    // On a line: 90 identical tests at 0, the failures at 1001 to 1007, and passing tests at 1008 to 1010. With two
    // neighbours, pursuit from any failure walks the chain and stops at 1008; from 1008 and up it does not start.
    let counts = (0..100u64).map(|test| vec![if test < 90 { 0 } else { 911 + test }]).collect();
    let defects = Defects::new(100, (90..97).map(|test| vec![test]));
    let hierarchy = Hierarchy::build(&MetricSpace::new(&matrix(&counts), Metric::Euclidean), Linkage::Average, 2);
    let measurements = Evaluation { defects: &defects, replications: 500, seed: 0 }.clustering(&hierarchy);
    let [sampled, pursued] = [Technique::Cluster, Technique::Pursuit].map(|it| at(&measurements, it, Some(2.5)));
    let started = sampled.failures.mean;
    assert!((started - 0.7).abs() < 0.07, "{sampled:?}");
    assert!((pursued.failures.mean - 7.0 * started).abs() < 1e-9, "{pursued:?}");
    assert!((pursued.selected.mean - (2.0 + 7.0 * started)).abs() < 1e-9, "{pursued:?}");
}
