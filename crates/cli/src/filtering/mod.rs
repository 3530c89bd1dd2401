//! What the commands that filter tests share.

mod clustering;
mod defects;
mod evaluation;
mod pit;
mod runnable;
mod selection;
mod signatures;

pub use clustering::{ClusterOptions, DEFAULT_SAMPLE, parse_cluster_count};
pub use defects::read_defects;
pub use evaluation::{EvaluationOptions, PURSUED_NEIGHBOURS, plot_results, types_name};
pub use runnable::SelectionFormatOption;
pub use selection::{SelectOptions, Selection};
pub use signatures::{SignatureOptions, WeightsOption};

use crate::output::{Format, Table, one_line};
use crate::suite::Suite;
use anyhow::Result;
use difa_features::Presence;
use difa_filter::{Blend, Choice};
use std::io::Write;

/// The most memory for which test has which feature. Beyond it, features are sampled.
pub const MAX_PRESENCE_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct SeedOption {
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

/// Such as "1 test" or "3 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Says so if the order will be approximate.
fn prepare_blend(presence: &Presence) -> Blend {
    let blend = Blend::new(presence);
    if blend.is_approximate() {
        eprintln!(
            "note: blend is approximate for a suite of this size: it samples features, the commonest most thinly"
        );
    }
    blend
}

/// The test's name, and why it was chosen.
pub fn explain<'a>(suite: &'a Suite, choice: &Choice) -> (&'a str, String) {
    (suite.name(choice.test), choice.reason.describe(|test| suite.name(test)))
}

/// One name per line as text, and otherwise a table with the reasons.
pub fn print_tests<'a>(format: Format, tests: impl IntoIterator<Item = (&'a str, String)>) -> Result<()> {
    if format == Format::Text {
        let lines: String = tests.into_iter().map(|(name, _)| one_line(name) + "\n").collect();
        return Ok(std::io::stdout().write_all(lines.as_bytes())?);
    }
    let mut table = Table::new(format, &["test", "reason"])?;
    tests.into_iter().try_for_each(|(name, reason)| table.row(&[name.into(), reason.into()]))?;
    table.finish()
}
