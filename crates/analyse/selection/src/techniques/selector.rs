//! The techniques that fill a selection, and the budget that they share.

use crate::techniques::companions::{CompanionPrices, Companions};
use crate::techniques::spread::Spread;
use crate::techniques::{
    Allowance, Blend, Budget, Choice, Grouping, Hierarchy, Reason, Signatures, SmallestCover, generator,
};
use anyhow::Result;
use az::SaturatingAs;
use difa_features::{Features, FeaturesByMethod, Greedy, Presence};
use rand::seq::SliceRandom;
use std::cmp::Reverse;
use std::time::Duration;

/// Gain per second needs a positive time, and shorter times than this are noise.
const SHORTEST_SECONDS: f64 = 0.001;

/// A selection in the making: settle what is given or must be kept, then apply one technique.
pub struct Selector<'a> {
    seconds: &'a [f64],
    budget: Option<Budget>,
    allowance: Allowance,
    /// How many tests nothing has paid for yet.
    unpaid: usize,
    /// `None` if each test runs alone.
    prices: Option<CompanionPrices<'a>>,
    /// Every test. This order makes every random choice and breaks every tie.
    shuffled: Vec<usize>,
    /// The tests that were given or have been chosen, and whose features count as covered.
    settled: Vec<usize>,
    is_settled: Vec<bool>,
    is_unreliable: Vec<bool>,
    chosen: Vec<Choice>,
}

impl<'a> Selector<'a> {
    /// For a suite whose tests take `seconds`.
    pub fn new(seconds: &'a [f64], budget: Option<Budget>, seed: u64) -> Self {
        let mut shuffled: Vec<_> = (0..seconds.len()).collect();
        shuffled.shuffle(&mut generator(seed, 0));
        Self {
            seconds,
            budget,
            allowance: Allowance::new(budget, seconds.len()),
            unpaid: seconds.len(),
            prices: None,
            shuffled,
            settled: Vec::new(),
            is_settled: vec![false; seconds.len()],
            is_unreliable: vec![false; seconds.len()],
            chosen: Vec::new(),
        }
    }

    /// The test's profile is to cover nothing. Call it before any test is settled.
    pub fn distrust(&mut self, test: usize) {
        self.is_unreliable[test] = true;
    }

    /// From now on a test costs all that runs with it, and what runs anyway counts as covered.
    pub fn price_together(&mut self, companions: &'a Companions) {
        self.prices = Some(CompanionPrices::new(companions, self.seconds));
        companions.unavoidable.iter().for_each(|&test| self.pay(test));
    }

    /// Counts a test as covered, without choosing it or spending any budget.
    pub fn give(&mut self, test: usize) {
        if !std::mem::replace(&mut self.is_settled[test], true) && !self.is_unreliable[test] {
            self.settled.push(test);
        }
    }

    /// Chooses a test, even beyond the budget, unless it was given or chosen before.
    pub fn keep(&mut self, test: usize, reason: Reason) {
        if !self.is_settled[test] {
            self.choose(test, reason);
        }
    }

    /// Whether the budget pays for all of these. What several of them need counts for each.
    pub fn holds_all(&self, tests: &[usize]) -> bool {
        let each = tests.iter().map(|&test| self.price(test));
        self.affords(each.fold((0, 0.0), |sum, price| (sum.0 + price.0, sum.1 + price.1)))
    }

    /// Chooses a test that is neither given nor chosen, even beyond the budget, and even if it would run anyway.
    pub fn choose(&mut self, test: usize, reason: Reason) {
        self.give(test);
        self.pay(test);
        self.chosen.push(Choice { test, reason });
    }

    /// Chooses those of `tests` that the budget pays for, in the order that the seed gives.
    pub fn choose_any(&mut self, tests: &[usize], reason: Reason) {
        for test in self.in_shuffled_order(tests) {
            if self.affords(self.price(test)) {
                self.choose(test, reason);
            }
        }
    }

    /// Chooses those of `tests` that the budget pays for, each time the one least like those before and the `known`.
    pub fn choose_most_different(
        &mut self,
        tests: &[usize],
        known: &[usize],
        sightings: &FeaturesByMethod,
        reason: Reason,
    ) {
        let mut spread = Spread::new(sightings, self.in_shuffled_order(tests), known);
        while let Some(test) = spread.next(|test| self.affords(self.price(test))) {
            self.choose(test, reason);
        }
    }

    /// Best first.
    pub fn finish(self) -> Vec<Choice> {
        self.chosen
    }

    /// Greedy cover, and then the blank tests. With a budget it goes on in further rounds until that is spent. Returns
    /// how many picks were decided by a sample of the features.
    pub fn by_coverage(&mut self, features: &Features) -> Result<usize> {
        let costs = self.costs();
        let (mut round, mut round_start, mut sampled_picks) = (1, 0, 0);
        // When the best test is too slow for the time that is left, the round resumes among those that fit.
        loop {
            let (candidates, given) = (self.candidates(), self.settled[round_start..].to_vec());
            if candidates.is_empty() {
                return Ok(sampled_picks);
            }
            let (seconds, further_rounds) = (costs.as_deref(), self.budget.is_some());
            let earlier_rounds = round - 1;
            sampled_picks += features.cover(
                &Greedy { candidates: &candidates, given: &given, seconds, further_rounds },
                |pick| {
                    if earlier_rounds + pick.round > 1 && round == 1 {
                        self.offer_blanks(features.blanks());
                    }
                    let fits = self.fits(pick.test);
                    if fits {
                        if earlier_rounds + pick.round > round {
                            (round, round_start) = (earlier_rounds + pick.round, self.settled.len());
                        }
                        self.keep(pick.test, Reason::Covers { gain: pick.gain, round });
                    }
                    self.is_settled[pick.test]
                        && self.unpaid > 0
                        && (self.allowance.is_timed() || self.allowance.affords(1.0))
                },
            )?;
            if costs.is_none() {
                self.offer_blanks(features.blanks());
                return Ok(sampled_picks);
            }
        }
    }

    /// The smallest cover that can be found in the time, in greedy order, and then the blank tests. It takes no budget.
    pub fn by_smallest_cover(&mut self, presence: &Presence, time_limit: Duration) -> Result<SmallestCover> {
        let given = self.settled.clone();
        let cover = SmallestCover::find(presence, &self.candidates(), &given, time_limit)?;
        presence.cover(&Greedy { candidates: &cover.tests, given: &given, ..Greedy::default() }, |pick| {
            self.keep(pick.test, Reason::Covers { gain: pick.gain, round: 1 });
            true
        });
        self.offer_blanks(presence.blanks());
        Ok(cover)
    }

    pub fn by_blend(&mut self, blend: &Blend) {
        let costs = self.costs().unwrap_or_else(|| vec![1.0; self.seconds.len()]);
        let mut order = blend.order(self.candidates(), &self.settled, &costs);
        while let Some((test, reason)) = order.next(|test| self.fits(test)) {
            self.keep(test, reason);
        }
    }

    /// Of an order that is given, the tests that fit, or that run anyway with those that do.
    pub fn fitting(mut self, order: impl Iterator<Item = usize>) -> Vec<usize> {
        let is_held = |&test: &usize| {
            self.offer(test, Reason::Random);
            self.is_settled[test]
        };
        order.filter(is_held).collect()
    }

    pub fn at_random(&mut self) {
        self.candidates().into_iter().for_each(|test| self.offer(test, Reason::Random));
    }

    /// Draws `per_cluster` tests from each of as many clusters as the budget pays for. By default it draws one, and
    /// then more if the suite has too few different tests to spend the budget.
    pub fn by_cluster(&mut self, hierarchy: &Hierarchy, per_cluster: Option<usize>) {
        let mean_seconds = self.seconds.iter().sum::<f64>() / self.seconds.len() as f64;
        let affordable = self.allowance.left() / self.allowance.price(1, mean_seconds);
        let affordable: usize = affordable.min(self.unpaid as f64).max(1.0).saturating_as();
        let clusters = hierarchy.cut((affordable + self.settled.len()).div_ceil(per_cluster.unwrap_or(1)));
        let first = self.chosen.len();
        self.draw_from(&clusters, per_cluster.unwrap_or(usize::MAX));
        let blanks = self.chosen[first..].iter_mut().filter(|choice| hierarchy.is_blank(choice.test));
        blanks.for_each(|choice| choice.reason = Reason::Blank);
    }

    /// Draws in turns, until each cluster has `per_cluster` settled tests or the budget is spent.
    pub fn draw_from(&mut self, clusters: &[Vec<usize>], per_cluster: usize) {
        let cluster_of = self.membership(clusters);
        let mut drawn = vec![0; clusters.len()];
        self.settled.iter().for_each(|&test| drawn[cluster_of[test]] += 1);
        let mut turns = Vec::new();
        for test in self.candidates() {
            drawn[cluster_of[test]] += 1;
            turns.push((drawn[cluster_of[test]], test));
        }
        turns.sort_by_key(|&(turn, _)| turn);
        for (_, test) in turns.into_iter().take_while(|&(turn, _)| turn <= per_cluster) {
            let cluster = cluster_of[test];
            self.offer(test, Reason::FromCluster { cluster: cluster + 1, size: clusters[cluster].len() });
        }
    }

    /// One test of each group, largest first. A budget then goes to each group's most different tests, in turns.
    pub fn by_signature(&mut self, signatures: &Signatures, grouping: &Grouping) {
        let groups = signatures.groups(grouping);
        let group_of = self.membership(&groups);
        // By group: its candidates, each with its difference from the nearest settled test; and those yet to count.
        let mut waiting = vec![Vec::new(); groups.len()];
        self.candidates().into_iter().for_each(|test| waiting[group_of[test]].push((test, f64::INFINITY)));
        let mut newly_settled = vec![Vec::new(); groups.len()];
        self.settled.iter().for_each(|&test| newly_settled[group_of[test]].push(test));
        let mut open: Vec<_> = (0..groups.len()).collect();
        open.sort_by_key(|&group| (Reverse(groups[group].len()), signatures.is_blank(groups[group][0])));
        for &group in &open {
            let first = waiting[group].iter().find(|&&(test, _)| self.fits(test));
            if let Some(&(test, _)) = first.filter(|_| newly_settled[group].is_empty()) {
                let reason = Reason::StandsForGroup { group: group + 1, size: groups[group].len() };
                self.keep(test, if signatures.is_blank(test) { Reason::Blank } else { reason });
                newly_settled[group].push(test);
            }
        }
        while self.budget.is_some() && !open.is_empty() {
            open.retain(|&group| {
                waiting[group].retain(|&(test, _)| self.fits(test));
                for settled in newly_settled[group].drain(..) {
                    for (test, nearest) in waiting[group].iter_mut().filter(|(_, nearest)| *nearest > 0.0) {
                        *nearest = nearest.min(signatures.compare(settled, *test).difference(grouping.weights));
                    }
                }
                let Some(&(test, _)) = waiting[group].iter().min_by(|a, b| b.1.total_cmp(&a.1)) else { return false };
                self.keep(test, Reason::DiffersInGroup { group: group + 1 });
                newly_settled[group].push(test);
                true
            });
        }
    }

    /// By test, unless all cost the same: what its gain is divided by.
    fn costs(&self) -> Option<Vec<f64>> {
        let is_timed = self.allowance.is_timed();
        let cost =
            |(tests, seconds): (usize, f64)| if is_timed { seconds.max(SHORTEST_SECONDS) } else { tests.max(1) as f64 };
        (is_timed || self.prices.is_some())
            .then(|| (0..self.seconds.len()).map(|test| cost(self.price(test))).collect())
    }

    /// In tests and in seconds.
    fn price(&self, test: usize) -> (usize, f64) {
        self.prices.as_ref().map_or((1, self.seconds[test]), |prices| prices.price(test))
    }

    fn pay(&mut self, test: usize) {
        let (tests, seconds) = self.price(test);
        self.unpaid = self.unpaid.saturating_sub(tests);
        self.allowance.spend(self.allowance.price(tests, seconds));
        let added = self.prices.as_mut().map(|prices| prices.pay(test));
        added.into_iter().flatten().for_each(|companion| self.give(companion));
    }

    fn fits(&self, test: usize) -> bool {
        !self.is_settled[test] && self.affords(self.price(test))
    }

    fn affords(&self, (tests, seconds): (usize, f64)) -> bool {
        self.allowance.affords(self.allowance.price(tests, seconds))
    }

    /// `tests` is ascending.
    fn in_shuffled_order(&self, tests: &[usize]) -> Vec<usize> {
        self.shuffled.iter().copied().filter(|test| tests.binary_search(test).is_ok()).collect()
    }

    fn offer(&mut self, test: usize, reason: Reason) {
        if self.fits(test) {
            self.keep(test, reason);
        }
    }

    fn offer_blanks(&mut self, blanks: &[bool]) {
        self.candidates().into_iter().filter(|&test| blanks[test]).for_each(|test| self.offer(test, Reason::Blank));
    }

    fn candidates(&self) -> Vec<usize> {
        self.shuffled.iter().copied().filter(|&test| self.fits(test)).collect()
    }

    /// By test: the index of its group.
    fn membership(&self, groups: &[Vec<usize>]) -> Vec<usize> {
        let mut group_of = vec![0; self.seconds.len()];
        for (group, tests) in groups.iter().enumerate() {
            tests.iter().for_each(|&test| group_of[test] = group);
        }
        group_of
    }
}
