use crate::filtering::WeightsOption;
use crate::options::{ProfileOption, SourceOption, StoreOption};
use crate::output::{Format, FormatOption, Table, print_text};
use anyhow::Result;
use difa_exchange::find_test;
use difa_selection::explanation::Reach;
use difa_selection::suite::Suite;
use difa_selection::techniques::Comparison;
use rayon::prelude::*;
use serde_json::Value;
use std::process::ExitCode;

/// Compare two tests by their signatures, lines and branches, or every pair by signatures
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile compare inputs/a.xml inputs/b.xml
  difa-profile compare --all-pairs --weights 1,0,1,0 --format tsv")]
pub struct Compare {
    /// Two tests, as `list` names them
    #[arg(num_args = 2, value_names = ["TEST", "TEST"], action = clap::ArgAction::Set, required_unless_present = "all_pairs")]
    tests: Vec<String>,
    /// Compare every test with every other
    #[arg(long, conflicts_with = "tests")]
    all_pairs: bool,
    #[command(flatten)]
    weights: WeightsOption,
    #[command(flatten)]
    sources: SourceOption,
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    output: FormatOption,
}

impl Compare {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        let mut suite = store.suite(&self.profile)?;
        if !self.all_pairs {
            let pair = self.tests.iter().map(|name| find_test(name, &suite).map(|test| suite.tests[test].clone()));
            suite.tests = pair.collect::<Result<_>>()?;
        }
        let shows_lines = !self.all_pairs && self.output.format == Format::Text;
        let sources = shows_lines.then(|| self.sources.open()).transpose()?;
        let signatures = self.weights.settings().load(&suite)?;
        let mut table =
            Table::new(self.output.format, &["a", "b", "m1", "m2", "m3", "m4", "equivalence", "divergence"])?;
        for a in 0..suite.tests.len() {
            let others = (a + 1..suite.tests.len()).into_par_iter();
            for (b, comparison) in others.map(|b| (b, signatures.compare(a, b))).collect::<Vec<_>>() {
                table.row(
                    &[vec![suite.name(a).into(), suite.name(b).into()], self.cells(&suite, comparison)].concat(),
                )?;
            }
        }
        table.finish()?;
        if let Some(mut sources) = sources {
            print_text(Reach::of_all(&suite)?.differences(&suite, [0, 1], &mut sources)?)?;
        }
        suite.note_blanks(|test| signatures.is_blank(test), "such a test is equivalent to none");
        Ok(ExitCode::SUCCESS)
    }

    /// A measure whose type the suite lacks is left empty.
    fn cells(&self, suite: &Suite, comparison: Comparison) -> Vec<Value> {
        let weights = self.weights.settings().grouping().weights;
        let measures = suite
            .measures()
            .into_iter()
            .zip(comparison.measures)
            .map(|(is_measured, value)| is_measured.then_some(value));
        let values = measures.chain([comparison.equivalence(weights), comparison.divergence(weights)].map(Some));
        let shown = |value: f64| if self.output.format == Format::Text { (value * 1e6).round() / 1e6 } else { value };
        values.map(|value| value.map(shown).into()).collect()
    }
}
