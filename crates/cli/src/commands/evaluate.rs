use crate::filtering::{ClusterOptions, SeedOption, SignatureOptions};
use crate::options::{ProfileOption, StoreOption};
use crate::output::{Format, FormatOption, Table, require_folder_of};
use anyhow::{Context, Result};
use difa_exchange::read_defects;
use difa_model::counted;
use difa_report::plot_results;
use difa_selection::suite::{EvaluationPlan, types_name};
use difa_selection::techniques::{Estimate, Measurement};
use serde_json::Value;
use std::path::PathBuf;
use std::process::ExitCode;

const PLOT_COLUMNS: usize = 3;
const COLUMNS: &[&str] = &[
    "technique",
    "profile",
    "budget",
    "replications",
    "selected",
    "selected_ci",
    "failures",
    "failures_ci",
    "defects",
    "defects_ci",
    "tests_per_defect",
    "tests_per_defect_ci",
    "random_failures",
    "random_defects",
];
const TEXT_COLUMNS: &[&str] =
    &["technique", "profile", "budget", "% selected", "failures", "% defects", "tests/defect", "random % defects"];

/// Measure how many known defects each technique reveals, on each profile type
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile evaluate --defects defects.csv --plot defects.svg
  difa-profile evaluate --defects target/pit-reports/mutations.xml --profile bb,dup --format tsv")]
pub struct Evaluate {
    /// A table of `test` and `defect`, or PIT's mutations.xml with the full mutation matrix
    #[arg(long, value_name = "FILE")]
    defects: PathBuf,
    /// How many times to run each technique
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    replications: u32,
    /// Also draw defects revealed against tests selected
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    output: FormatOption,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    clustering: ClusterOptions,
    #[command(flatten)]
    signatures: SignatureOptions,
}

impl Evaluate {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        self.plot.as_deref().map(require_folder_of).transpose()?;
        let suite = store.suite(&self.profile)?;
        let defects = read_defects(&self.defects, &suite)?;
        let plan = EvaluationPlan {
            replications: self.replications as usize,
            seed: self.seed.seed,
            clustering: self.clustering.settings(),
            signatures: self.signatures.settings(),
        };
        let results = plan.evaluate(&suite, &defects)?;
        // Before the table, which a closed pipe may cut short; but a plot that fails must not lose the table.
        let plotted = self.plot.as_ref().map_or(Ok(()), |path| {
            let svg = plot_results(&results, &defects, suite.tests.len()).to_svg(PLOT_COLUMNS);
            std::fs::write(path, svg).with_context(|| format!("cannot write {}", path.display()))
        });

        let is_text = self.output.format == Format::Text;
        let mut table = Table::new(self.output.format, if is_text { TEXT_COLUMNS } else { COLUMNS })?;
        for (types, measurements) in &results {
            for measured in measurements {
                let budget = measured.percent.map(|percent| format!("{percent}%"));
                let labels = vec![measured.technique.name().into(), types_name(*types).into(), budget.into()];
                table.row(&[labels, if is_text { text_cells(measured) } else { cells(measured) }].concat())?;
            }
        }
        table.finish()?;
        plotted?;
        let (tests, failures) = (counted(suite.tests.len(), "test"), counted(defects.failure_count(), "failure"));
        let (defects, replications) = (counted(defects.count(), "defect"), counted(plan.replications, "replication"));
        eprintln!("{tests}, {failures}, {defects}. Means of {replications}, with 95% confidence intervals.");
        Ok(ExitCode::SUCCESS)
    }
}

fn estimates(measured: &Measurement) -> [Option<Estimate>; 4] {
    [Some(measured.selected), Some(measured.failures), Some(measured.defects), measured.tests_per_defect]
}

fn cells(measured: &Measurement) -> Vec<Value> {
    let mean_and_margin = |estimate: Option<Estimate>| [estimate.map(|it| it.mean), estimate.and_then(|it| it.margin)];
    let at_random = [measured.random_failures, measured.random_defects].map(Some);
    let numbers = estimates(measured).into_iter().flat_map(mean_and_margin).chain(at_random);
    let rounded = numbers.map(|number| number.map(|number| (number * 1e4).round() / 1e4).into());
    [measured.replications.into()].into_iter().chain(rounded).collect()
}

fn text_cells(measured: &Measurement) -> Vec<Value> {
    let text = |Estimate { mean, margin }| match margin {
        Some(margin) => format!("{mean:5.1} ±{margin:.1}"),
        None => format!("{mean:5.1}"),
    };
    let estimates = estimates(measured).map(|estimate| estimate.map(text).into());
    estimates.into_iter().chain([format!("{:5.1}", measured.random_defects).into()]).collect()
}
