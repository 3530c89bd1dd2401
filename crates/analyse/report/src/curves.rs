//! The report's plots, each with a caption that gives the commands behind it.

use crate::defects_plot::command_of;
use crate::plot::{Panel, Plot, Point, Series};
use crate::{Report, plot_results};
use anyhow::Result;
use difa_model::counted;
use difa_selection::explanation::{type_meaning, type_title};
use difa_selection::suite::{EvaluationPlan, types_name};
use difa_selection::techniques::{Defects, Hierarchy};
use quick_xml::escape::escape;

/// Enough for error bars of a few points. `evaluate` is for finer ones.
const REPLICATIONS: usize = 200;
const POINTS: usize = 100;

/// Each type's unique features along the selection's order, starting from those of the given tests.
pub fn features_covered(report: &Report) -> Result<String> {
    let (given, chosen) = (&report.selection.given, report.selection.chosen.len());
    let gains = report.features.gains_by_type(&given.iter().copied().chain(report.chosen()).collect::<Vec<_>>())?;
    // Closer together at the start, where the curves bend.
    let mut counts: Vec<_> = (0..=POINTS).map(|step| (chosen * step * step).div_ceil(POINTS * POINTS)).collect();
    counts.dedup();
    let types = report.features.counts().iter().enumerate().filter(|(_, count)| count.unique > 0);
    let name = |kind| format!("{} ({kind})", type_title(kind));
    let meanings: String = types.clone().map(|(_, it)| term(&name(it.kind), &escape(type_meaning(it.kind)))).collect();
    let series = types.map(|(at, of_type)| {
        let point = |&count: &usize| {
            let covered: u64 = gains[..given.len() + count].iter().map(|gains| gains[at]).sum();
            let x = 100.0 * count as f64 / report.suite.tests.len() as f64;
            Point { x, y: 100.0 * covered as f64 / of_type.unique as f64, margin: 0.0 }
        };
        Series { name: name(of_type.kind), style: Some(at), points: counts.iter().map(point).collect() }
    });
    let plot = Plot {
        title: "Features covered against tests selected".into(),
        x_label: "% of tests selected".into(),
        y_label: "% of unique features".into(),
        panels: vec![Panel { title: String::new(), series: series.collect() }],
    };
    let (technique, command) = (report.commands.technique.as_str(), code(&report.commands.select()));
    let caption = format!(
        "<p>The tests in the order of {command}, which chooses by {technique}. Each curve counts one type of feature:</p>\
         <dl>{meanings}</dl>"
    );
    Ok(figure(&plot, &caption))
}

pub fn defects_revealed(
    report: &Report,
    defects: &Defects,
    hierarchy: &Hierarchy,
    groups: Option<&[Vec<usize>]>,
) -> Result<String> {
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
    let command = |series: &Series| term(&series.name, &code(&command_of(&series.name, &report.commands)));
    let commands: String = plot.panels[0].series.iter().map(command).collect();
    let (count, failures) = (counted(defects.count(), "defect"), counted(defects.failure_count(), "failing test"));
    let (types, evaluate) =
        (types_name(suite.types), code(&format!("{} --replications {REPLICATIONS}", report.commands.evaluate())));
    let caption = format!(
        "<p>{count} in {failures}. These are the means that {evaluate} gives for the profile <i>{types}</i>, with 95% \
         confidence intervals. To choose tests as a curve does, at 10% where it has a budget:</p><dl>{commands}</dl>"
    );
    Ok(figure(&plot, &caption))
}

fn figure(plot: &Plot, caption: &str) -> String {
    format!("<figure>{}<figcaption>{caption}</figcaption></figure>\n", plot.to_svg(1))
}

fn term(name: &str, markup: &str) -> String {
    format!("<dt>{}</dt><dd>{markup}</dd>", escape(name))
}

fn code(command: &str) -> String {
    format!("<code>{}</code>", escape(command))
}
