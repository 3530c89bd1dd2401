//! What a run that skips tests has done.

use crate::audit::AuditSummary;
use crate::context::Wanted;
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
    /// By test, for those that were chosen and ran: what made it due.
    pub selected_by: BTreeMap<String, String>,
    /// By test.
    pub why_skipped: BTreeMap<String, &'static str>,
    /// Of those that were skipped.
    pub in_other_shards: usize,
    /// Whether a failure kept any test from running.
    pub was_stopped: bool,
    /// It was asked for a list or a shard.
    pub is_partial: bool,
    pub audit: Option<AuditSummary>,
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
pub fn of(run: &EndedRun, audit: Option<AuditSummary>) -> Summary {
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
    let why = |(test, decision): (&String, &Decision)| Some((test.clone(), decision.why_skipped(context.is_gate())?));
    let why_skipped: BTreeMap<_, _> = events.tests.iter().filter_map(why).collect();
    let (mut causes, mut selected_by) = (HashMap::<_, usize>::new(), BTreeMap::new());
    for test in with(&[Decision::Admitted, Decision::OverBudget, Decision::AfterFailure])
        .filter(|test| has_run(test) || context.known.get(test).is_some())
    {
        let cause = events.causes.get(test);
        let other = if context.known.get(test).is_some() { "no profile to compare" } else { "it is new" };
        let cause = cause.map_or(other, String::as_str);
        *causes.entry(cause).or_default() += 1;
        selected_by.extend((context.is_gate() && has_run(test)).then(|| (test.clone(), cause.to_owned())));
    }
    let mut causes: Vec<_> = causes.into_iter().map(|(cause, count)| (cause.to_owned(), count)).collect();
    causes.sort_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
    let listed = rankings.first().and_then(|ranking| ranking.listed.as_ref());
    let met: BTreeSet<_> = events.tests.keys().flat_map(|test| names::enclosing(test)).collect();
    let unmatched = listed.into_iter().flat_map(BTreeMap::keys).filter(|entry| !met.contains(entry.as_str()));
    let stored: BTreeSet<_> = context.known.positions.keys().flat_map(|test| names::enclosing(test)).collect();
    Summary {
        unknown: unmatched.clone().filter(|entry| !stored.contains(entry.as_str())).cloned().collect(),
        was_asked: run.has_met_jvm || !why_skipped.is_empty(),
        was_store_empty: context.is_gate() && context.known.headers.is_empty(),
        ran: events.tests.keys().filter(|test| has_run(test)).count(),
        inseparable: with(&[Decision::Unasked]).filter(|test| has_run(test) && !context.is_audit).count(),
        skipped: why_skipped.len(),
        in_other_shards: with(&[Decision::InOtherShard]).count(),
        was_stopped: events.has_cut_unknown || with(&[Decision::AfterFailure]).next().is_some(),
        is_partial: context.shard.is_some() || matches!(context.wanted, Wanted::Listed(_)),
        selected_by,
        why_skipped,
        audit,
        over_budget: with(&[Decision::OverBudget]).map(|test| (test.clone(), context.known.has_failed(test))).collect(),
        times: None,
        causes: if !context.is_gate() { Vec::new() } else { causes },
        forgotten: 0,
        unmatched: unmatched.cloned().collect(),
        listed: listed.map_or(0, BTreeMap::len),
        missed_writes,
        takes_writers: context.is_recording && context.is_gate(),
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
