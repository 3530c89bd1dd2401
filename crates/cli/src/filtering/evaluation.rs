//! Every technique on every profile type, against known defects.

use super::{ClusterOptions, MAX_PRESENCE_BYTES, SignatureOptions, prepare_blend};
use crate::suite::Suite;
use anyhow::Result;
use difa_features::{Features, Source};
use difa_filter::{Defects, Evaluation, Hierarchy, Measurement, Technique};
use difa_model::ProfileTypes;
use difa_report::{Panel, Plot, Point, Series};

pub const PURSUED_NEIGHBOURS: usize = 5;

/// Measurements, with the types that they were made on: none for random sampling.
pub type Results = Vec<(ProfileTypes, Vec<Measurement>)>;

pub struct EvaluationOptions<'a> {
    pub replications: usize,
    pub seed: u64,
    pub clustering: &'a ClusterOptions,
    pub signatures: &'a SignatureOptions,
}

impl EvaluationOptions<'_> {
    /// Tries each type alone, `basic`, and all the suite's types together. Signatures and blend join the last.
    pub fn evaluate(&self, suite: &Suite, defects: &Defects) -> Result<Results> {
        let mut type_sets: Vec<_> = suite.types.iter().map(ProfileTypes::from).collect();
        type_sets.extend(ProfileTypes::BASIC.without(suite.types).is_empty().then_some(ProfileTypes::BASIC));
        type_sets.push(suite.types);
        type_sets.dedup();
        let groups = self.signatures.groups(suite)?;

        let mut results = vec![(ProfileTypes::NONE, self.evaluation(defects).random())];
        for types in type_sets {
            eprintln!("Evaluating {}", types_name(types));
            let features = Features::merge(suite, types)?;
            let hierarchy = self.clustering.hierarchy(suite, &features, PURSUED_NEIGHBOURS)?;
            results.push((types, self.measure(suite, types, &features, &hierarchy, groups.as_deref(), defects)?));
        }
        Ok(results)
    }

    /// Every technique on the `features` of `types`.
    pub fn measure(
        &self,
        suite: &Suite,
        types: ProfileTypes,
        features: &Features,
        hierarchy: &Hierarchy,
        groups: Option<&[Vec<usize>]>,
        defects: &Defects,
    ) -> Result<Vec<Measurement>> {
        let (evaluation, presence) = (self.evaluation(defects), features.presence(MAX_PRESENCE_BYTES)?);
        suite.progress("Replicating", 0, 1);
        let mut measurements = if presence.is_sample() {
            eprintln!("note: coverage is run once, because the features are too many to replicate it");
            evaluation.coverage_once(features)?
        } else {
            evaluation.coverage(&presence)
        };
        suite.progress("Replicating", 1, 1);
        measurements.extend(evaluation.clustering(hierarchy));
        if types == suite.types {
            measurements.extend(groups.iter().flat_map(|groups| evaluation.signature(groups)));
            measurements.extend(evaluation.blend(&prepare_blend(&presence)));
        }
        Ok(measurements)
    }

    fn evaluation<'a>(&self, defects: &'a Defects) -> Evaluation<'a> {
        Evaluation { defects, replications: self.replications, seed: self.seed }
    }
}

/// As `--profile` takes it.
pub fn types_name(types: ProfileTypes) -> String {
    match types {
        ProfileTypes::BASIC => "basic".into(),
        ProfileTypes::FULL => "full".into(),
        _ => types.to_string(),
    }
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
        let tests = (widest / 100.0 * test_count as f64 * f64::from(step) / 40.0).round() as usize;
        let (x, y) = (100.0 * tests as f64 / test_count as f64, defects.percent_revealed_at_random(tests));
        Point { x, y, margin: 0.0 }
    };
    let curves = [
        ("greedy coverage", Technique::Coverage, true),
        ("one per cluster", Technique::Cluster, true),
        ("failure pursuit", Technique::Pursuit, true),
        ("blend", Technique::Blend, true),
        ("complete cover", Technique::Coverage, false),
        ("one per signature", Technique::Signature, false),
    ];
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
        let series = curves.iter().enumerate().map(series).filter(|series| !series.points.is_empty());
        Panel { title: types_name(*types), series: [random].into_iter().chain(series).collect() }
    };
    Plot {
        title: "Defects revealed against tests selected".into(),
        x_label: "% of tests selected".into(),
        y_label: "% of defects revealed".into(),
        panels: results.iter().filter(|(types, _)| !types.is_empty()).map(panel).collect(),
    }
}
