//! Makes the rankings, and reserves the budget for their best tests.

use crate::purse::Claim;
use crate::ranking::Ranking;
use crate::{Skipper, digests};
use difa_impact::{Due, Gate, Present, due};
use difa_model::TestHeader;
use difa_protocol::Rank;
use std::collections::BTreeSet;

/// Another JVM may replace a test while we read it.
const TRIES: usize = 3;

impl Skipper {
    pub(crate) fn plan_list(&mut self, list: &[String]) {
        self.rankings.push(Ranking::of_list(list, &self.known));
        let unmet = self.ledger.unmet_by(self.digest_of_command());
        self.reserve_best(0, |test| !unmet.contains(&test.name));
    }

    /// The number of the ranking for a JVM that describes itself so. `plugin` is as in its tests' headers.
    pub(crate) fn plan_for(&mut self, description: &str, plugin: Option<&str>) -> usize {
        if self.is_for_list {
            return 0;
        }
        let kind = digests::digest(&(difa_project::TestJvm::parse(description).essentials(), plugin));
        if let Some(&number) = self.ranking_by_kind.get(&kind) {
            return number;
        }
        let (due, gate, judged, present) = self.due_in(description, plugin);
        let number = self.rankings.len();
        let mut ranking = Ranking::of_due(&due, gate, &judged, &self.known, self.has_budget);
        ranking.present = present;
        self.rankings.push(ranking);
        self.ranking_by_kind.insert(kind, number);

        let jvms = &self.jvms;
        self.purse.release(|ranking| !jvms.values().any(|jvm| jvm.is_alive && jvm.ranking == ranking));
        let unmet = self.ledger.unmet_by(self.digest_of_command());
        let is_expected = |test: &TestHeader| !unmet.contains(&test.name);
        let own: Vec<_> = judged.into_iter().filter(|&test| is_expected(&self.known.headers[test])).collect();
        self.judged.extend(&own);
        self.keep_back_for_others(&own, &unmet);
        self.reserve_best(number, is_expected);
        number
    }

    /// The names of the due tests, the positions of all the tests that were judged, and the build if its
    /// coverage is measured.
    fn due_in(&mut self, description: &str, plugin: Option<&str>) -> (Vec<String>, Gate, Vec<usize>, Option<Present>) {
        let headers = &self.known.headers;
        let own: Vec<_> =
            (0..headers.len()).filter(|&test| headers[test].identity.plugin.as_deref() == plugin).collect();
        let Some(store) = self.store.as_ref().filter(|_| !own.is_empty()) else { return Default::default() };
        let ask = || {
            let current = self.current_headers();
            let tests: Vec<_> = own.iter().map(|&test| &current[test]).collect();
            let present = Present::of_jvm(description)?;
            due(store, &tests, &present).map(|due| (due, present))
        };
        match (1..TRIES).fold(ask(), |found, _| found.or_else(|_| ask())) {
            Ok((Due { tests, removed, judged, gate, .. }, present)) => {
                self.heard.gone.extend(removed.iter().map(|&test| headers[own[test]].name.clone()));
                let removed = BTreeSet::from_iter(removed);
                let judged = judged.into_iter().filter(|test| !removed.contains(test)).map(|test| own[test]);
                (
                    tests.into_iter().map(|test| test.name).collect(),
                    gate,
                    judged.collect(),
                    difa_project::TestJvm::parse(description).has_jacoco().then_some(present),
                )
            }
            Err(error) => {
                self.warnings.insert(format!("every test is due, as the build cannot be compared: {error:#}"));
                Default::default()
            }
        }
    }

    /// Adds the tests that are due for what the running ones have left.
    pub(crate) fn refresh(&mut self, ranking: usize) {
        let ranking = &mut self.rankings[ranking];
        let Some((gate, store)) = ranking.gate.as_mut().zip(self.store.as_ref()) else { return };
        match gate.refresh(store).map(|due| due.into_iter().map(str::to_owned).collect::<Vec<_>>()) {
            Ok(due) => due.iter().for_each(|test| ranking.push(test)),
            Err(error) => {
                self.warnings.insert(format!("every test is due, as the store cannot be read: {error:#}"));
                *ranking = Ranking::default();
            }
        }
    }

    /// The known tests, with the headers that this run has given them so far.
    pub(crate) fn current_headers(&self) -> Vec<TestHeader> {
        let begun: BTreeSet<_> = self.heard.begun.iter().collect();
        let current = |old: &TestHeader| {
            let store = self.store.as_ref().filter(|_| begun.contains(&old.name));
            store.and_then(|store| store.header(&old.name).ok()).unwrap_or_else(|| old.clone())
        };
        self.known.headers.iter().map(current).collect()
    }

    /// Later modules are not compiled yet, so all that is known of them is their size, and which of their tests failed.
    fn keep_back_for_others(&mut self, own: &[usize], unmet: &BTreeSet<String>) {
        let may_run_failsafe = difa_project::may_run_failsafe(&self.command);
        let is_to_come = |&(at, test): &(usize, &TestHeader)| {
            !self.judged.contains(&at)
                && !unmet.contains(&test.name)
                && !self.heard.gone.contains(&test.name)
                && (may_run_failsafe || test.identity.plugin.is_none())
        };
        let others: Vec<_> = self.known.headers.iter().enumerate().filter(is_to_come).map(|(_, test)| test).collect();
        let price = |test: &TestHeader| self.purse.price(&self.known, &test.name);
        let own: f64 = own.iter().map(|&test| price(&self.known.headers[test])).sum();
        let failed = others.iter().copied().filter(|test| test.outcome.is_failure()).map(price).sum();
        let others: f64 = others.into_iter().map(price).sum();
        self.purse.keep_back(if others > 0.0 { others / (own + others) } else { 0.0 }, failed);
    }

    fn reserve_best(&mut self, ranking: usize, is_expected: impl Fn(&TestHeader) -> bool) {
        for (test, rank) in self.rankings[ranking].order.clone().iter().zip(1..) {
            if self.known.get(test).is_none_or(&is_expected) {
                self.reserve(ranking, test, rank, false);
            }
        }
    }

    /// Returns whether the test, and all that it needs, have room in the budget.
    pub(crate) fn reserve(&mut self, ranking: usize, test: &str, rank: Rank, may_displace: bool) -> bool {
        if self.purse.has_room(test) {
            return true;
        }
        let gate = self.rankings[ranking].gate.as_ref().filter(|_| self.has_budget);
        let tests = gate
            .into_iter()
            .flat_map(|gate| gate.companions(test))
            .chain([test])
            .flat_map(|test| self.known.bundle(test))
            .collect();
        let is_firm = !self.is_for_list && self.known.has_failed(test);
        self.purse.reserve(&self.known, tests, Claim { ranking, rank, is_firm }, may_displace)
    }
}
