//! The tests that are wanted of one kind of JVM, best first.

use crate::known::Known;
use crate::names;
use crate::shards::{Shards, Share};
use difa_impact::{Gate, Present};
use difa_protocol::Rank;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// Of a test that the store does not know.
pub const NEW: Rank = 0;
pub const LAST: Rank = Rank::MAX;

#[derive(Default)]
pub struct Ranking {
    pub order: Vec<String>,
    /// Of the tests in `order`.
    pub ranks: BTreeMap<String, Rank>,
    /// The stored tests of which `order` has all that are wanted. Any other counts as unknown.
    judged: HashSet<String>,
    /// Without a list: which of `order` are still due.
    pub gate: Option<Gate>,
    /// The build that the tests were held against.
    pub present: Option<Present>,
    /// By the name of a top-level class: the best rank in it, or `LAST` if the store has it and none is wanted.
    class_ranks: HashMap<String, Rank>,
    /// The names of a user's list, by which it also wants tests that the store lacks. Without a list, all those are.
    pub listed: Option<BTreeMap<String, Rank>>,
    /// What tests leave for one another may decide a verdict, so they run in the order of the plain build.
    pub keeps_order: bool,
    /// For lack of room. Once told, a framework may have skipped the test's set-up.
    pub refused: BTreeSet<String>,
    pub share: Option<Share>,
}

impl Ranking {
    /// `judged` has the positions of the known tests that `due` was chosen from. The best come first only if that
    /// can matter.
    pub fn of_due(due: &[String], gate: Gate, judged: &[usize], known: &Known, is_best_first: bool) -> Self {
        let judged = judged.iter().map(|&test| known.headers[test].name.clone()).collect();
        let keeps_order = !is_best_first || due.iter().any(|test| gate.needs_others(test));
        let mut ranking = Self { judged, keeps_order, gate: Some(gate), ..Self::default() };
        due.iter().for_each(|test| ranking.push(test));
        ranking.with_class_ranks(known)
    }

    /// Whether the test is in the ranking only for what it has turned out not to depend on.
    pub fn is_released(&self, test: &str, is_over: &dyn Fn(&str) -> bool) -> bool {
        self.judged.contains(test) && self.gate.as_ref().is_some_and(|gate| gate.cause(test, is_over).is_none())
    }

    /// Whether another shard runs the test, if it is wanted.
    pub fn is_elsewhere(&self, test: &str) -> bool {
        self.share.as_ref().is_some_and(|share| share.is_elsewhere(test))
    }

    pub fn divide(&mut self, shards: &Shards, test_classes: &BTreeMap<String, usize>, module: Option<&str>) {
        // An earlier module's test may have outdated these, in this shard alone.
        let outdated: HashSet<_> = self.gate.iter().flat_map(Gate::outdated).map(|(test, _)| test).collect();
        let is_due = |test: &&String| !self.is_released(test, &|_| false) && !outdated.contains(test.as_str());
        let due = BTreeSet::from_iter(self.order.iter().filter(is_due).map(String::as_str));
        let undecided = self.judged.iter().filter(|test| self.gate.is_some() && !due.contains(test.as_str()));
        self.share = Some(shards.share(test_classes, module, &due, undecided.cloned().collect(), self.gate.as_ref()));
    }

    pub fn of_all(share: Option<Share>) -> Self {
        Self { share, keeps_order: true, ..Self::default() }
    }

    pub fn of_list(list: &[String], known: &Known) -> Self {
        let mut members = HashMap::<_, Vec<_>>::from_iter(list.iter().map(|entry| (entry.as_str(), Vec::new())));
        for test in known.positions.keys() {
            for entry in names::enclosing(test) {
                members.get_mut(entry).into_iter().for_each(|members| members.push(test));
            }
        }
        let (mut ranking, mut listed) = (Self::default(), BTreeMap::new());
        for entry in list {
            listed.entry(entry.clone()).or_insert(ranking.next_rank());
            match &members[entry.as_str()][..] {
                [] => ranking.push(entry),
                members => members.iter().for_each(|test| ranking.push(test)),
            }
        }
        Self { listed: Some(listed), judged: known.positions.keys().cloned().collect(), ..ranking }
            .with_class_ranks(known)
    }

    /// `None` if it is not wanted.
    pub fn rank_of_test(&self, name: &str) -> Option<Rank> {
        self.ranks.get(name).copied().or_else(|| self.rank_of_unknown(name).filter(|_| !self.judged.contains(name)))
    }

    /// Of any test by this name, or within it, that the store does not know.
    pub fn rank_of_unknown(&self, name: &str) -> Option<Rank> {
        let Some(listed) = &self.listed else { return Some(NEW) };
        names::enclosing(name).filter_map(|entry| listed.get(entry)).min().copied()
    }

    pub fn rank_of_class(&self, class: &str) -> Rank {
        self.class_ranks.get(top_level(class)).copied().or_else(|| self.rank_of_unknown(class)).unwrap_or(LAST)
    }

    pub fn push(&mut self, test: &str) {
        if !self.ranks.contains_key(test) {
            self.ranks.insert(test.to_owned(), self.next_rank());
            self.order.push(test.to_owned());
        }
    }

    fn next_rank(&self) -> Rank {
        Rank::try_from(self.order.len() + 1).unwrap_or(LAST)
    }

    fn with_class_ranks(mut self, known: &Known) -> Self {
        let stored = self.judged.iter().map(|test| (test, LAST));
        for (test, rank) in stored.chain(self.ranks.iter().map(|(test, &rank)| (test, rank))) {
            let identity = known.get(test).map(|header| &header.identity);
            let shown = test.split('#').next().and_then(|class| class.rsplit(':').next());
            let around = identity.into_iter().flat_map(|it| it.class.iter().chain(&it.within).chain(&it.suites));
            for class in around.map(String::as_str).chain(shown) {
                let best = self.class_ranks.entry(top_level(class).to_owned()).or_insert(rank);
                *best = rank.min(*best);
            }
        }
        self
    }
}

fn top_level(class: &str) -> &str {
    class.split('$').next().unwrap_or(class)
}
