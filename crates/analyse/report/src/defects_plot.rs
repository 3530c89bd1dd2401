//! The results of an evaluation, as a plot.

use crate::Commands;
use crate::plot::{Panel, Plot, Point, Series};
use az::SaturatingAs;
use difa_model::ProfileTypes;
use difa_selection::suite::{Results, types_name};
use difa_selection::techniques::{Defects, Measurement, Technique};

/// Name, technique, and whether it has a budget.
const CURVES: &[(&str, Technique, bool)] = &[
    ("greedy coverage", Technique::Coverage, true),
    ("one per cluster", Technique::Cluster, true),
    ("failure pursuit", Technique::Pursuit, true),
    ("blend", Technique::Blend, true),
    ("complete cover", Technique::Coverage, false),
    ("one per signature", Technique::Signature, false),
];

/// Chooses tests as the curve does at a tenth of the suite. The curves are blind to outcomes.
pub(crate) fn command_of(curve: &str, commands: &Commands) -> String {
    let Commands { sampling, distances, signatures, .. } = commands;
    let (technique, has_budget) =
        CURVES.iter().find(|it| it.0 == curve).map_or((Technique::Random, true), |it| (it.1, it.2));
    let (by, options) = match technique {
        Technique::Pursuit => return commands.line("pursue", &format!("{sampling}{distances} --count 10%")),
        Technique::Coverage => ("coverage", ""),
        Technique::Cluster => ("cluster", distances.as_str()),
        Technique::Signature => ("signature", signatures.as_str()),
        Technique::Blend => ("blend", ""),
        Technique::Random => ("random", ""),
    };
    let budget = if has_budget { " --budget 10%" } else { "" };
    commands.line("select", &format!("{sampling} --ignore-outcomes --by {by}{options}{budget}"))
}

/// Defects against tests, with a panel for each profile type and random sampling in every panel.
pub fn plot_results(results: &Results, defects: &Defects, test_count: usize) -> Plot {
    let point = |measured: &Measurement| Point {
        x: measured.selected.mean,
        y: measured.defects.mean,
        margin: measured.defects.margin.unwrap_or(0.0),
    };
    let all = || results.iter().flat_map(|(_, measurements)| measurements);
    // Signatures may keep nearly every test, and would then squeeze all the curves into a corner.
    let widest = all()
        .filter(|measured| measured.technique != Technique::Signature)
        .map(|measured| measured.selected.mean)
        .fold(0.0, f64::max);
    let at_random = |step: u32| {
        let tests = (widest / 100.0 * test_count as f64 * f64::from(step) / 40.0).round().saturating_as::<usize>();
        let (x, y) = (100.0 * tests as f64 / test_count as f64, defects.percent_revealed_at_random(tests));
        Point { x, y, margin: 0.0 }
    };
    let panel = |(types, measurements): &(ProfileTypes, Vec<Measurement>)| {
        let series = |(style, &(name, technique, has_budget)): (usize, &(&str, Technique, bool))| {
            let is_meant = |it: &&Measurement| {
                it.technique == technique && it.percent.is_some() == has_budget && it.selected.mean <= widest
            };
            Series {
                name: name.into(),
                style: Some(style),
                points: measurements.iter().filter(is_meant).map(point).collect(),
            }
        };
        let random = Series { name: "random".into(), style: None, points: (0..=40).map(at_random).collect() };
        let series = CURVES.iter().enumerate().map(series).filter(|series| !series.points.is_empty());
        Panel { title: types_name(*types), series: [random].into_iter().chain(series).collect() }
    };
    Plot {
        title: "Defects revealed against tests selected".into(),
        x_label: "% of tests selected".into(),
        y_label: "% of defects revealed".into(),
        panels: results.iter().filter(|(types, _)| !types.is_empty()).map(panel).collect(),
    }
}
