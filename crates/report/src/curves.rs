//! The report's plots.

use crate::plot::{Panel, Plot, Point, Series};
use crate::{Report, plot_results};
use anyhow::Result;
use difa_filter::{Defects, Hierarchy};
use difa_suite::EvaluationPlan;

/// Enough for error bars of a few points. `evaluate` is for finer ones.
const REPLICATIONS: usize = 200;
const POINTS: usize = 100;

/// Each type's unique features along the selection's order, starting from those of the given tests.
pub fn features_covered(report: &Report) -> Result<Plot> {
    let (given, chosen) = (&report.selection.given, report.selection.chosen.len());
    let gains = report.features.gains_by_type(&given.iter().copied().chain(report.chosen()).collect::<Vec<_>>())?;
    // Closer together at the start, where the curves bend.
    let mut counts: Vec<_> = (0..=POINTS).map(|step| (chosen * step * step).div_ceil(POINTS * POINTS)).collect();
    counts.dedup();
    let types = report.features.counts().iter().enumerate().filter(|(_, count)| count.unique > 0);
    let series = types.map(|(at, of_type)| {
        let point = |&count: &usize| {
            let covered: u64 = gains[..given.len() + count].iter().map(|gains| gains[at]).sum();
            let x = 100.0 * count as f64 / report.suite.tests.len() as f64;
            Point { x, y: 100.0 * covered as f64 / of_type.unique as f64, margin: 0.0 }
        };
        Series { name: of_type.kind.to_string(), style: Some(at), points: counts.iter().map(point).collect() }
    });
    Ok(Plot {
        title: "Features covered against tests selected".into(),
        x_label: "% of tests selected".into(),
        y_label: "% of unique features".into(),
        panels: vec![Panel { title: String::new(), series: series.collect() }],
    })
}

pub fn defects_revealed(
    report: &Report,
    defects: &Defects,
    hierarchy: &Hierarchy,
    groups: Option<&[Vec<usize>]>,
) -> Result<Plot> {
    let Report { suite, features, plan, .. } = *report;
    let evaluation = EvaluationPlan {
        replications: REPLICATIONS,
        seed: plan.seed,
        clustering: plan.clustering,
        signatures: plan.signatures,
    };
    let measurements = evaluation.measure(suite, suite.types, features, hierarchy, groups, defects)?;
    let mut plot = plot_results(&vec![(suite.types, measurements)], defects, suite.tests.len());
    plot.panels[0].title.clear();
    Ok(plot)
}
