//! Prints what became of the tests of a selection.

use crate::output::{Format, Table};
use anyhow::Result;
use difa_features::Features;
use difa_model::{counted, one_line};
use difa_selection::explanation::{Explanation, Verdict};
use difa_selection::suite::{Failures, Selection, SelectionPlan, Suite};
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
pub fn summarise(suite: &Suite, features: &Features, plan: &SelectionPlan, selection: &Selection) {
    let settled: HashSet<_> = selection.settled().collect();
    let dropped = |noun: &str, is_meant: &dyn Fn(usize) -> bool| {
        let tests: Vec<_> = (0..suite.tests.len()).filter(|&test| is_meant(test) && !settled.contains(&test)).collect();
        let others = if tests.len() > 1 { " and others" } else { "" };
        Some(format!("{} (`{}`{others})", counted(tests.len(), noun), one_line(suite.name(*tests.first()?))))
    };
    if let Some(tests) = dropped("failing test", &|test| suite.tests[test].header.outcome.is_failure()) {
        suite.listener.warn(&match plan.failures {
            Failures::Ignore => format!("this drops {tests}, as it ignores outcomes"),
            _ => format!("this drops {tests} for want of budget: --keep-failures keeps every one"),
        });
    }
    if let Some(tests) = dropped("test", &|test| !suite.is_reliable(test)) {
        suite.listener.warn(&format!("the budget has no room for {tests} whose profile is incomplete or stale"));
    }
    eprintln!("{}", selection.summary(suite, features));
}
