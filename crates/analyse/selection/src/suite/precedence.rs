//! The tests that are chosen before any technique: those that failed, and those whose profiles cannot be relied on.

use crate::suite::Failures;
use crate::suite::{MAX_PRESENCE_BYTES, SelectionPlan, Suite};
use crate::techniques::{Budget, Reason, Selector};
use anyhow::Result;
use difa_features::Features;
use difa_store::State;

impl Suite {
    /// Whether its profile is whole and current, so that a test may be dropped for what it shows.
    pub fn is_reliable(&self, test: usize) -> bool {
        self.tests[test].state == State::Ok
    }
}

impl SelectionPlan {
    /// With the tests settled that are given or take precedence.
    pub(crate) fn selector<'a>(
        &'a self,
        suite: &Suite,
        seconds: &'a [f64],
        budget: Option<Budget>,
        features: &Features,
    ) -> Result<Selector<'a>> {
        let (mut selector, all) = (Selector::new(seconds, budget, self.seed), 0..seconds.len());
        all.clone().filter(|&test| !suite.is_reliable(test)).for_each(|test| selector.distrust(test));
        self.companions.iter().filter(|_| budget.is_some()).for_each(|companions| selector.price_together(companions));
        self.given.iter().for_each(|&test| selector.give(test));

        let has_failed =
            |&test: &usize| self.failures != Failures::Ignore && suite.tests[test].header.outcome.is_failure();
        let is_reliable = |&test: &usize| suite.is_reliable(test);
        let (failed, mut others): (Vec<_>, Vec<_>) =
            all.filter(|test| self.given.binary_search(test).is_err()).partition(has_failed);
        if self.failures == Failures::KeepAll || failed.is_empty() || selector.holds_all(&failed) {
            failed.into_iter().for_each(|test| selector.choose(test, Reason::Failure));
        } else {
            // Nothing shows that a failure without a reliable profile is like another.
            let (comparable, unknown): (Vec<_>, Vec<_>) = failed.into_iter().partition(is_reliable);
            selector.choose_any(&unknown, Reason::Failure);
            let audited: Vec<_> = self.given.iter().copied().filter(has_failed).filter(is_reliable).collect();
            let sightings = features.sightings(MAX_PRESENCE_BYTES)?;
            selector.choose_most_different(&comparable, &audited, &sightings, Reason::Failure);
        }
        others.retain(|test| !is_reliable(test));
        selector.choose_any(&others, Reason::Unreliable);
        Ok(selector)
    }
}
