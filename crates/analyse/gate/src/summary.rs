//! What a run that skips tests has done.

use crate::{Fate, Skipper, names};
use difa_model::TestHeader;
use difa_runner::Report;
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

impl Skipper {
    pub(crate) fn summary(self, report: &Report, missed_writes: Vec<MissedWrite>, forgotten: usize) -> Summary {
        let has_run = |test: &String| report.recorded.contains_key(test) || report.unprofiled.contains_key(test);
        let with = |fates: &'static [Fate]| {
            self.heard.tests.iter().filter(|(_, fate)| fates.contains(fate)).map(|(test, _)| test)
        };
        let skipped: Vec<_> = with(&[Fate::Unwanted, Fate::OverBudget]).collect();
        let mut causes = HashMap::<_, usize>::new();
        for test in
            with(&[Fate::Admitted, Fate::OverBudget]).filter(|test| has_run(test) || self.known.get(test).is_some())
        {
            let cause = self.heard.causes.get(test);
            let other = if self.known.get(test).is_some() { "no profile to compare" } else { "it is new" };
            *causes.entry(cause.map_or(other, String::as_str)).or_default() += 1;
        }
        let mut causes: Vec<_> = causes.into_iter().map(|(cause, count)| (cause.to_owned(), count)).collect();
        causes.sort_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        let listed = self.rankings.first().and_then(|ranking| ranking.listed.as_ref());
        let met: BTreeSet<_> = self.heard.tests.keys().flat_map(|test| names::enclosing(test)).collect();
        let unmatched = listed.into_iter().flat_map(BTreeMap::keys).filter(|entry| !met.contains(entry.as_str()));
        let stored: BTreeSet<_> = self.known.positions.keys().flat_map(|test| names::enclosing(test)).collect();
        Summary {
            unknown: unmatched.clone().filter(|entry| !stored.contains(entry.as_str())).cloned().collect(),
            was_asked: !self.jvms.is_empty() || !skipped.is_empty(),
            was_store_empty: self.known.headers.is_empty(),
            ran: self.heard.tests.keys().filter(|test| has_run(test)).count(),
            inseparable: with(&[Fate::Unasked]).filter(|test| has_run(test)).count(),
            skipped: skipped.len(),
            over_budget: with(&[Fate::OverBudget]).map(|test| (test.clone(), self.known.has_failed(test))).collect(),
            times: self
                .ledger
                .full_run(self.digest_of_command())
                .filter(|_| !skipped.is_empty())
                .map(|full| (self.began.elapsed(), full)),
            causes: if self.is_for_list { Vec::new() } else { causes },
            forgotten,
            unmatched: unmatched.cloned().collect(),
            listed: listed.map_or(0, BTreeMap::len),
            missed_writes,
            takes_writers: self.is_recording && !self.is_for_list,
            warnings: self.warnings.clone(),
        }
    }

    /// For each thing that a failed test reads, one test that writes it, if none of those ran first.
    pub(crate) fn missed_writes(&mut self, report: &Report) -> Vec<MissedWrite> {
        let failed = report.recorded.values().filter(|test| test.outcome.is_failure());
        let failed: Vec<_> = failed.filter_map(|test| self.known.positions.get(&test.name).copied()).collect();
        let Some(store) = self.store.as_ref().filter(|_| (1..=MOST_EXPLAINED_FAILURES).contains(&failed.len())) else {
            return Vec::new();
        };
        let headers = self.current_headers();
        let headers: Vec<&TestHeader> = headers.iter().collect();
        let writes = difa_impact::needed_writes(store, &headers, &failed).unwrap_or_else(|error| {
            self.warnings.insert(format!("cannot tell what the failed tests need of others: {error:#}"));
            Vec::new()
        });
        let missed = |write: difa_impact::NeededWrite| {
            let (test, writers) = (&headers[write.reader].name, write.writers.iter().map(|&it| &headers[it].name));
            let earlier: BTreeSet<_> = self.heard.begun.iter().take_while(|begun| *begun != test).collect();
            let writer = writers.clone().next().filter(|_| !writers.clone().any(|writer| earlier.contains(writer)))?;
            Some(MissedWrite { test: test.clone(), writer: writer.clone(), shared: write.shared })
        };
        writes.into_iter().filter_map(missed).collect()
    }
}
