//! Shares a budget among the modules of a build, and reserves each one's share for its best tests.

use crate::context::Context;
use crate::ranking::Ranking;
use crate::reservations::{Claim, Reservations};
use difa_model::TestHeader;
use difa_protocol::Rank;
use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

pub struct Budgeting {
    reservations: Reservations,
    /// The stored tests that this command did not come to last time, and that so need no room.
    unmet: BTreeSet<String>,
    /// The positions of the stored tests whose modules have had their turn.
    judged: BTreeSet<usize>,
    running: HashMap<String, Instant>,
}

impl Budgeting {
    pub fn new(context: &Context, unmet: BTreeSet<String>) -> Self {
        let reservations = Reservations::new(context.budget, context.known.headers.len());
        Self { reservations, unmet, judged: BTreeSet::new(), running: HashMap::new() }
    }

    /// For the tests of a module that starts no JVM.
    pub fn pass_over(&mut self, tests: impl Iterator<Item = usize>) {
        self.judged.extend(tests);
    }

    /// Frees the room of the rankings whose JVMs have all ended.
    pub fn release(&mut self, is_over: impl Fn(usize) -> bool) {
        self.reservations.release(is_over);
    }

    /// For a module that begins with its `own` tests. Later modules are not compiled yet, so all that is known of them
    /// is their size, and which of their tests failed.
    pub fn keep_back_for_others(&mut self, context: &Context, own: &[usize], gone: &BTreeSet<String>) {
        let headers = &context.known.headers;
        let own: Vec<_> = own.iter().copied().filter(|&test| !self.unmet.contains(&headers[test].name)).collect();
        self.judged.extend(&own);
        let may_run_failsafe = difa_project::may_run_failsafe(&context.command);
        let is_to_come = |&(at, test): &(usize, &TestHeader)| {
            !self.judged.contains(&at)
                && !self.unmet.contains(&test.name)
                && !gone.contains(&test.name)
                && (may_run_failsafe || test.identity.plugin.is_none())
        };
        let others: Vec<_> = headers.iter().enumerate().filter(is_to_come).map(|(_, test)| test).collect();
        let price = |test: &TestHeader| self.reservations.price(&context.known, &test.name);
        let own: f64 = own.iter().map(|&test| price(&headers[test])).sum();
        let failed = others.iter().copied().filter(|test| test.outcome.is_failure()).map(price).sum();
        let others: f64 = others.into_iter().map(price).sum();
        self.reservations.keep_back(if others > 0.0 { others / (own + others) } else { 0.0 }, failed);
    }

    /// `ranking` comes with its number.
    pub fn reserve_best(&mut self, context: &Context, ranking: (usize, &Ranking)) {
        for (test, rank) in ranking.1.order.iter().zip(1..) {
            if (context.known.get(test).is_none() || !self.unmet.contains(test)) && !ranking.1.is_elsewhere(test) {
                self.reserve(context, ranking, test, rank, false);
            }
        }
    }

    /// Returns whether the test, and all that it needs, have room in the budget.
    pub fn reserve(
        &mut self,
        context: &Context,
        (number, ranking): (usize, &Ranking),
        test: &str,
        rank: Rank,
        may_displace: bool,
    ) -> bool {
        if self.reservations.has_room(test) {
            return true;
        }
        let gate = ranking.gate.as_ref().filter(|_| context.budget.is_some());
        let companions = gate.into_iter().flat_map(|gate| gate.companions(test));
        let tests: Vec<_> = companions.chain([test]).flat_map(|test| context.known.bundle(test)).collect();
        if context.is_gate() && context.rules.always_runs(test) {
            tests.iter().for_each(|test| self.reservations.pay(&context.known, test));
            return true;
        }
        let is_firm = context.is_gate() && context.known.has_failed(test);
        self.reservations.reserve(&context.known, tests, Claim { ranking: number, rank, is_firm }, may_displace)
    }

    pub fn test_admitted(&mut self, context: &Context, test: &str) {
        self.reservations.pay(&context.known, test);
    }

    pub fn test_began(&mut self, context: &Context, test: &str) {
        self.reservations.pay(&context.known, test);
        self.running.insert(test.to_owned(), Instant::now());
    }

    pub fn test_ended(&mut self, test: &str) {
        if let Some(began) = self.running.remove(test) {
            self.reservations.settle(test, began.elapsed());
        }
    }
}
