//! Prints what became of the tests of a selection.

use crate::output::{Format, Table};
use anyhow::Result;
use difa_explain::{Explanation, Verdict};
use difa_features::Features;
use difa_model::{counted, one_line};
use difa_suite::{Selection, Suite};
use rayon::prelude::*;
use serde_json::Value;
use std::collections::HashSet;

const COLUMNS: &[&str] = &["test", "outcome", "status", "reason", "lost_features", "lost_lines", "covered_by"];
const TEXT_COLUMNS: &[&str] = &["test", "outcome", "reason", "covered by"];
/// Verdicts are worked out in parallel this many at a time.
const BATCH_TESTS: usize = 256;

pub fn print_verdicts(format: Format, suite: &Suite, explanation: &Explanation, tests: &[usize]) -> Result<()> {
    let row = |&test: &usize| -> Vec<Value> {
        let Verdict { status, reason, lost_features, stand_ins, .. } = explanation.verdict(test);
        let (name, outcome) = (suite.name(test).into(), suite.tests[test].header.outcome.name().into());
        let stand_ins: Vec<_> = stand_ins.iter().map(|stand_in| suite.name(stand_in.test)).collect();
        if format == Format::Text {
            return vec![name, outcome, reason.into(), stand_ins.join(", ").into()];
        }
        let lost_lines = explanation.reach.lines_in(&explanation.lost_code(test));
        vec![
            name,
            outcome,
            status.name().into(),
            reason.into(),
            lost_features.into(),
            lost_lines.into(),
            stand_ins.into(),
        ]
    };
    let mut table = Table::new(format, if format == Format::Text { TEXT_COLUMNS } else { COLUMNS })?;
    for batch in tests.chunks(BATCH_TESTS) {
        batch.par_iter().map(row).collect::<Vec<_>>().iter().try_for_each(|row| table.row(row))?;
    }
    table.finish()
}

/// The last lines on standard error.
pub fn summarise(suite: &Suite, features: &Features, selection: &Selection) {
    let settled: HashSet<_> = selection.settled().collect();
    let is_dropped_failure = |test: &usize| suite.tests[*test].header.outcome.is_failure() && !settled.contains(test);
    let failures: Vec<_> = (0..suite.tests.len()).filter(is_dropped_failure).collect();
    if let Some(&first) = failures.first() {
        let (count, first) = (counted(failures.len(), "failing test"), one_line(suite.name(first)));
        let others = if failures.len() > 1 { " and others" } else { "" };
        suite.listener.warn(&format!("this drops {count} (`{first}`{others}): --keep-failures keeps every one"));
    }
    eprintln!("{}", selection.summary(suite, features));
}
