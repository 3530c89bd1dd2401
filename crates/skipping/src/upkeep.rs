//! What a run that skips tests changes in the store, beyond the tests that it records.

use crate::summary::MissedWrite;
use crate::{Fate, Skipper, names};
use anyhow::Result;
use difa_model::Outcome;
use difa_protocol::Candidate;
use difa_runner::{Ending, Report};
use std::collections::BTreeSet;

impl Skipper {
    /// Returns how many tests it forgot.
    pub(crate) fn keep_up(&mut self, report: &Report, missed_writes: &[MissedWrite]) -> Result<usize> {
        let Some(store) = self.store.clone().filter(|_| self.is_recording) else { return Ok(0) };
        let gone = if self.is_for_list || !report.is_whole() { BTreeSet::new() } else { self.gone_tests(report) };
        gone.iter().try_for_each(|test| store.remove_test(test))?;

        let is_stored = |test: &String| {
            report.recorded.contains_key(test) || self.known.get(test).is_some() && !gone.contains(test)
        };
        let finished: BTreeSet<_> = (self.heard.wholly_met.iter())
            .filter_map(|(_, candidate)| if let Candidate::Invocations(stem) = candidate { Some(stem) } else { None })
            .collect();
        for stem in &self.heard.entered {
            let is_whole = report.is_whole()
                && finished.contains(stem)
                && names::of_method(&self.heard.tests, stem).all(|(test, _)| is_stored(test));
            if is_whole {
                self.ledger.whole_methods.insert(stem.clone())
            } else {
                self.ledger.whole_methods.remove(stem)
            };
        }
        let has_unfinished_method = self.heard.entered.iter().any(|stem| !finished.contains(stem));
        let has_invocations = |stem: &String| {
            names::of_method(&self.known.positions, stem).any(|(test, _)| !gone.contains(test))
                || names::of_method(&report.recorded, stem).next().is_some()
        };
        self.ledger.whole_methods.retain(has_invocations);
        self.ledger.writers.retain(|test, _| is_stored(test));

        self.note_writers(report, missed_writes);
        if report.is_whole() && report.ending == Ending::Exited(0) {
            let unmet = self.known.positions.keys().filter(|test| !self.heard.tests.contains_key(*test));
            self.ledger.set_unmet(&self.command, unmet.filter(|test| !gone.contains(*test)).cloned().collect());
        }
        self.file_receipts(&store, report, has_unfinished_method);
        self.ledger.save(&store);
        if !self.jvms.is_empty() {
            store.prune()?;
        }
        Ok(gone.len())
    }

    /// A test that a filter hid, or whose module did not run, is never among them.
    fn gone_tests(&self, report: &Report) -> BTreeSet<String> {
        let stored = &self.known.positions;
        let mut unmet = self.heard.gone.clone();
        let mut classes = BTreeSet::new();
        for (module, candidate) in &self.heard.wholly_met {
            match candidate {
                Candidate::Invocations(stem) => unmet.extend(names::of_method(stored, stem).map(|it| it.0.clone())),
                Candidate::Whole(prefix) => unmet.extend(names::starting_with(stored, prefix).map(|it| it.0.clone())),
                Candidate::Class(class) => drop(classes.insert((module.as_deref(), Some(class.as_str())))),
                Candidate::Test(_) | Candidate::Disabled(_) => {}
            }
        }
        let is_build = difa_builds::starts_build(&self.command) && !self.heard.tests.is_empty();
        for test in &self.known.headers {
            let module = test.identity.module();
            let has_lost_module = is_build && module.is_some_and(|module| !self.root.join(module).is_dir());
            if has_lost_module || classes.contains(&(module, test.identity.class())) {
                unmet.insert(test.name.clone());
            }
        }
        unmet.retain(|test| !self.heard.tests.contains_key(test));
        // Its framework has skipped it, so its profile and outcome are of the past. It is new once it runs again.
        let is_skipped = |test: &&String| {
            stored.contains_key(*test) && !report.recorded.contains_key(*test) && !report.unprofiled.contains_key(*test)
        };
        let admitted = self.heard.tests.iter().filter(|(_, fate)| **fate >= Fate::Admitted).map(|(test, _)| test);
        unmet.extend(admitted.filter(is_skipped).filter(|_| report.class_matched).cloned());
        unmet
    }

    /// A test that has failed without its writers gets them next time. If it fails with them too, they were not why.
    fn note_writers(&mut self, report: &Report, missed_writes: &[MissedWrite]) {
        let has_failed = |test: &String| report.recorded.get(test).is_some_and(|it| it.outcome != Outcome::Pass);
        if !self.is_for_list {
            self.ledger.writers.retain(|test, _| !has_failed(test) || missed_writes.iter().any(|it| it.test == *test));
        }
        for missed in missed_writes {
            let writers = self.ledger.writers.entry(missed.test.clone()).or_default();
            if !writers.contains(&missed.writer) {
                writers.push(missed.writer.clone());
            }
        }
    }
}
