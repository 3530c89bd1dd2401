//! What a run that skips tests has done.

use crate::ended::EndedRun;
use crate::events::Decision;
use crate::names;
use anyhow::Result;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

/// When this many fail, the cause is seldom a skipped test, and looking costs time.
const MOST_EXPLAINED_FAILURES: usize = 20;

pub struct Summary {
    /// Whether any framework or build tool asked what to run.
    pub was_asked: bool,
    pub was_store_empty: bool,
    pub ran: usize,
    /// Of those that ran: how many were not wanted, but cannot be run apart from wanted ones or skipped.
    pub inseparable: usize,
    pub skipped: usize,
    /// Of those that were skipped: the wanted ones, each with whether it failed last time.
    pub over_budget: Vec<(String, bool)>,
    /// How long the command took now, and when it last skipped nothing.
    pub times: Option<(Duration, Duration)>,
    /// What made tests due, each with how many, the most first.
    pub causes: Vec<(String, usize)>,
    pub forgotten: usize,
    /// The names of a list that no framework came to, and how many names it has.
    pub unmatched: Vec<String>,
    pub listed: usize,
    /// Those of `unmatched` that stand for no stored test either.
    pub unknown: Vec<String>,
    pub missed_writes: Vec<MissedWrite>,
    /// Whether the next such run adds the writers by itself.
    pub takes_writers: bool,
    pub warnings: BTreeSet<String>,
}

/// A test failed, and one that writes something which it reads had not run before it.
pub struct MissedWrite {
    pub test: String,
    pub writer: String,
    pub shared: String,
}

/// Without what the store's upkeep has yet to say.
pub fn of(run: &EndedRun) -> Summary {
    let EndedRun { context, events, rankings, .. } = run;
    let has_run = |test: &String| run.has_run(test);
    let mut warnings = events.warnings.clone();
    let missed_writes = missed_writes(run).unwrap_or_else(|error| {
        warnings.insert(format!("cannot tell what the failed tests need of others: {error:#}"));
        Vec::new()
    });
    let with = |decisions: &'static [Decision]| {
        events.tests.iter().filter(|(_, decision)| decisions.contains(decision)).map(|(test, _)| test)
    };
    let skipped: Vec<_> = with(&[Decision::Unwanted, Decision::OverBudget]).collect();
    let mut causes = HashMap::<_, usize>::new();
    for test in with(&[Decision::Admitted, Decision::OverBudget])
        .filter(|test| has_run(test) || context.known.get(test).is_some())
    {
        let cause = events.causes.get(test);
        let other = if context.known.get(test).is_some() { "no profile to compare" } else { "it is new" };
        *causes.entry(cause.map_or(other, String::as_str)).or_default() += 1;
    }
    let mut causes: Vec<_> = causes.into_iter().map(|(cause, count)| (cause.to_owned(), count)).collect();
    causes.sort_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
    let listed = rankings.first().and_then(|ranking| ranking.listed.as_ref());
    let met: BTreeSet<_> = events.tests.keys().flat_map(|test| names::enclosing(test)).collect();
    let unmatched = listed.into_iter().flat_map(BTreeMap::keys).filter(|entry| !met.contains(entry.as_str()));
    let stored: BTreeSet<_> = context.known.positions.keys().flat_map(|test| names::enclosing(test)).collect();
    Summary {
        unknown: unmatched.clone().filter(|entry| !stored.contains(entry.as_str())).cloned().collect(),
        was_asked: run.has_met_jvm || !skipped.is_empty(),
        was_store_empty: context.known.headers.is_empty(),
        ran: events.tests.keys().filter(|test| has_run(test)).count(),
        inseparable: with(&[Decision::Unasked]).filter(|test| has_run(test)).count(),
        skipped: skipped.len(),
        over_budget: with(&[Decision::OverBudget]).map(|test| (test.clone(), context.known.has_failed(test))).collect(),
        times: None,
        causes: if context.is_for_list() { Vec::new() } else { causes },
        forgotten: 0,
        unmatched: unmatched.cloned().collect(),
        listed: listed.map_or(0, BTreeMap::len),
        missed_writes,
        takes_writers: context.is_recording && !context.is_for_list(),
        warnings,
    }
}

/// For each thing that a failed test reads, one test that writes it, if none of those ran first.
fn missed_writes(run: &EndedRun) -> Result<Vec<MissedWrite>> {
    let EndedRun { context, events, report, .. } = run;
    let failed = report.recorded.values().filter(|test| test.outcome.is_failure());
    let failed: Vec<_> = failed.filter_map(|test| context.known.positions.get(&test.name).copied()).collect();
    let Some(store) = context.store.as_ref().filter(|_| (1..=MOST_EXPLAINED_FAILURES).contains(&failed.len())) else {
        return Ok(Vec::new());
    };
    let headers = context.current_headers(&events.begun);
    let writes = difa_impact::needed_writes(store, &Vec::from_iter(&headers), &failed)?;
    let missed = |write: difa_impact::NeededWrite| {
        let (test, writers) = (&headers[write.reader].name, write.writers.iter().map(|&it| &headers[it].name));
        let earlier: BTreeSet<_> = events.begun.iter().take_while(|begun| *begun != test).collect();
        let writer = writers.clone().next().filter(|_| !writers.clone().any(|writer| earlier.contains(writer)))?;
        Some(MissedWrite { test: test.clone(), writer: writer.clone(), shared: write.shared })
    };
    Ok(writes.into_iter().filter_map(missed).collect())
}
