//! What a run that skips tests changes in the store, beyond the tests that it records.

use crate::digests::digest;
use crate::{Fate, Skipper, names};
use anyhow::Result;
use difa_impact::Gate;
use difa_model::Divergence;
use difa_protocol::Candidate;
use difa_runner::{Ending, Report};
use difa_store::Store;
use std::collections::BTreeSet;

impl Skipper {
    /// Returns how many tests it forgot.
    pub(crate) fn keep_up(&mut self, report: &Report) -> Result<usize> {
        let Some(store) = self.store.clone().filter(|_| self.is_recording) else { return Ok(0) };
        let gone = if self.is_for_list || !report.is_whole() { BTreeSet::new() } else { self.gone_tests(report) };
        gone.iter().try_for_each(|test| store.remove_test(test))?;

        let is_stored = |test: &String| {
            report.recorded.contains_key(test) || self.known.get(test).is_some() && !gone.contains(test)
        };
        let finished: BTreeSet<_> = (self.heard.wholly_met.iter())
            .filter_map(|(_, candidate)| if let Candidate::Invocations(stem) = candidate { Some(stem) } else { None })
            .collect();
        let invocations = |stem: &str| {
            let known =
                names::of_method(&self.known.positions, stem).map(|it| it.0).filter(|test| !gone.contains(*test));
            let all: BTreeSet<_> = known.chain(names::of_method(&report.recorded, stem).map(|it| it.0)).collect();
            Vec::from_iter(all.into_iter().cloned())
        };
        for stem in &self.heard.entered {
            let is_whole = report.is_whole()
                && finished.contains(stem)
                && names::of_method(&self.heard.tests, stem).all(|(test, _)| is_stored(test));
            if is_whole {
                self.ledger.whole_methods.insert(stem.clone(), digest(&invocations(stem)))
            } else {
                self.ledger.whole_methods.remove(stem)
            };
        }
        self.ledger.whole_methods.retain(|stem, _| !invocations(stem).is_empty());

        if report.is_whole() && report.ending == Ending::Exited(0) {
            let unmet = self.known.positions.keys().filter(|test| !self.heard.tests.contains_key(*test));
            self.ledger
                .set_unmet(self.digest_of_command(), unmet.filter(|test| !gone.contains(*test)).cloned().collect());
            if !self.heard.tests.values().any(|fate| matches!(fate, Fate::Unwanted | Fate::OverBudget)) {
                self.ledger.set_full_run(self.digest_of_command(), self.began.elapsed());
            }
        }
        self.settle_divergences(&store, report, &gone)?;
        self.file_proofs(&store, report);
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
        let is_build = difa_project::starts_build(&self.command) && !self.heard.tests.is_empty();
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

    /// A reader of what has diverged has run by now, or came before it, or else must stay due on its own account.
    fn settle_divergences(&mut self, store: &Store, report: &Report, gone: &BTreeSet<String>) -> Result<()> {
        if self.is_for_list || !report.is_whole() {
            return Ok(());
        }
        (0..self.rankings.len()).for_each(|ranking| self.refresh(ranking));
        let is_met =
            |test: &str| gone.contains(test) || self.heard.tests.get(test).is_some_and(|&it| it != Fate::OverBudget);
        let gates = || self.rankings.iter().filter_map(|ranking| ranking.gate.as_ref());
        for (test, reason) in gates().flat_map(Gate::outdated).filter(|(test, _)| !is_met(test)) {
            store.update_header(test, |header| header.doubt = Some(reason.to_owned()))?;
        }
        // No JVM of this run could speak for these. Failsafe's tests never share a JVM with Surefire's.
        let others =
            self.known.headers.iter().filter(|it| !is_met(&it.name) && !gates().any(|gate| gate.knows(&it.name)));
        let open: BTreeSet<_> = others.map(|test| (test.identity.module(), test.identity.plugin.is_some())).collect();
        let is_settled = |it: &Divergence| !open.contains(&(it.module.as_deref(), false));
        Ok(store.remove_divergences(|divergence| divergence.map_or(open.is_empty(), is_settled))?)
    }
}
