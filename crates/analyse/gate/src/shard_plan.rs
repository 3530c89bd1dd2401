//! Divides a store's tests among shards.
//!
//! The shards never hear of one another, and need not find the same tests due: one may have another variable or JDK.
//! So the plan goes by the store alone, and spreads each class evenly, since a class's tests tend to be due together.

use crate::known::Known;
use difa_store::Store;
use petgraph::unionfind::UnionFind;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const NAME: &str = "shards";
const LAYOUT: u128 = 1;
/// What a framework takes for any test.
const LEAST_TIME: Duration = Duration::from_millis(1);

/// So many always stay with their writer.
const FEW_READERS: u64 = 8;

/// Shards are numbered from 0.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct ShardPlan {
    pub count: u64,
    /// A method's invocations stay together.
    pub methods: BTreeMap<String, u64>,
    /// By top-level class: its shard, if a new test in it must run with the others.
    pub classes: BTreeMap<String, Option<u64>>,
    /// The tests that a shard needs though another has them, each with that shard.
    pub repeated: BTreeSet<(u64, String)>,
}

impl ShardPlan {
    /// It stays with the store, so that shards which take turns on one store divide it alike.
    pub fn kept_in(store: &Store) -> Option<Self> {
        store.cached::<Option<Self>>(NAME, LAYOUT)?
    }

    pub fn keep_in(&self, store: &Store) {
        store.cache_value(NAME, LAYOUT, &Some(self));
    }

    pub fn drop_from(store: &Store) {
        if Self::kept_in(store).is_some() {
            store.cache_value(NAME, LAYOUT, &None::<Self>);
        }
    }

    /// `needs` has, for each known test, the others that must run if it does.
    pub fn new(known: &Known, needs: &[Vec<usize>], count: u64) -> Self {
        let name = |test: usize| known.headers[test].name.as_str();
        let mut by_class = BTreeMap::<_, Vec<_>>::new();
        for group in groups(known, needs, count) {
            let time: Duration = group.iter().map(|&test| known.headers[test].duration.max(LEAST_TIME)).sum();
            by_class.entry(class_of(name(group[0]))).or_default().push((Reverse(time), group));
        }
        let mut classes: Vec<_> = by_class.into_values().collect();
        classes.iter_mut().for_each(|groups| groups.sort());
        classes.sort();
        let mut plan = Self { count, methods: BTreeMap::new(), classes: BTreeMap::new(), repeated: BTreeSet::new() };
        let mut loads = vec![Duration::ZERO; known.headers.len().min(count.try_into().unwrap_or(usize::MAX))];
        for groups in classes {
            // The class's own parts are made even, and the largest then goes to the shard with the least so far.
            let mut parts = vec![(Duration::ZERO, Vec::new()); loads.len().min(groups.len())];
            for (Reverse(time), group) in groups {
                let least = parts.iter_mut().min_by_key(|part| part.0).expect("there is a shard");
                least.0 += time;
                least.1.extend(group);
            }
            parts.sort_by_key(|part| Reverse(part.0));
            let mut shards = Vec::from_iter(0..loads.len());
            shards.sort_by_key(|&shard| loads[shard]);
            for (shard, (time, tests)) in shards.into_iter().zip(parts) {
                loads[shard] += time;
                tests.into_iter().for_each(|test| plan.assign(known, test, shard as u64));
            }
        }
        plan.note_repeats(known, needs);
        plan
    }

    fn note_repeats(&mut self, known: &Known, needs: &[Vec<usize>]) {
        let owner = |test: usize| self.methods[method_of(&known.headers[test].name)];
        let mut pending = Vec::from_iter((0..needs.len()).map(|test| (owner(test), test)));
        while let Some((shard, test)) = pending.pop() {
            let is_new = |&other: &usize| {
                owner(other) != shard && self.repeated.insert((shard, known.headers[other].name.clone()))
            };
            pending.extend(needs[test].iter().copied().filter(is_new).map(|other| (shard, other)));
        }
    }

    fn assign(&mut self, known: &Known, test: usize, shard: u64) {
        let header = &known.headers[test];
        self.methods.insert(method_of(&header.name).to_owned(), shard);
        let is_whole = header.identity.scenario.is_some() || header.identity.method.is_none();
        let of_class = self.classes.entry(class_of(&header.name).to_owned()).or_default();
        *of_class = of_class.or(is_whole.then_some(shard));
    }
}

/// The tests that run together, each group in the order of their names.
///
/// A test that sets a default of the JVM or fills a database may be needed by nearly all. Where its readers would fill
/// half a shard, they do not join it, and it runs in each shard that has any.
fn groups(known: &Known, needs: &[Vec<usize>], count: u64) -> impl Iterator<Item = Vec<usize>> {
    let scenario = |test: usize| known.headers[test].identity.scenario.as_ref();
    let is_step = |one: usize, other: usize| scenario(one).is_some() && scenario(one) == scenario(other);
    let mut readers = vec![0_u64; needs.len()];
    for (test, others) in needs.iter().enumerate() {
        others.iter().filter(|&&other| !is_step(test, other)).for_each(|&other| readers[other] += 1);
    }
    let most_readers = (needs.len() as u64 / count / 2).max(FEW_READERS);
    let (mut together, mut firsts) = (UnionFind::new(known.headers.len()), BTreeMap::new());
    for (name, &test) in &known.positions {
        let bundles = known.bundles.with_needs(known.bundles.bundle_of[test]);
        let bundled = bundles.into_iter().map(|bundle| known.bundles.members[bundle][0]);
        let same_method = *firsts.entry(method_of(name)).or_insert(test);
        bundled
            .chain([same_method])
            .chain(needs[test].iter().copied().filter(|&other| is_step(test, other) || readers[other] <= most_readers))
            .for_each(|other| _ = together.union(test, other));
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    known.positions.values().for_each(|&test| groups.entry(together.find(test)).or_default().push(test));
    groups.into_values()
}

/// Without the numbers of invocations.
pub fn method_of(test: &str) -> &str {
    let Some(member) = test.find('#') else { return test };
    &test[..test[member..].find(['[', '(']).map_or(test.len(), |end| member + end)]
}

/// The top-level class, with its module.
pub fn class_of(test: &str) -> &str {
    test.split(['#', '$']).next().unwrap_or(test)
}

#[cfg(test)]
mod tests {
    use super::*;
    use difa_model::{ProfileTypes, TestHeader};

    fn plan(tests: &[(&str, u64)], needs: &[(usize, usize)], count: u64) -> Vec<u64> {
        let header = |&(name, seconds): &(&str, u64)| TestHeader {
            duration: Duration::from_secs(seconds),
            ..TestHeader::new(name, ProfileTypes::NONE)
        };
        let needs_of = |test| needs.iter().filter(|it| it.0 == test).map(|it| it.1).collect();
        let plan = ShardPlan::new(
            &Known::new(tests.iter().map(header).collect()),
            &Vec::from_iter((0..tests.len()).map(needs_of)),
            count,
        );
        tests.iter().map(|test| plan.methods[method_of(test.0)]).collect()
    }

    #[test]
    fn the_whole_and_each_class_are_even_by_time() {
        let tests = [("A#a", 6), ("A#b", 3), ("A#c", 2), ("B#a", 4), ("B#b", 3), ("C#a", 2), ("D#a", 2)];
        assert_eq!(plan(&tests, &[], 2), [0, 1, 1, 1, 0, 0, 1]);
    }

    #[test]
    fn a_test_that_all_need_runs_in_each_shard() {
        let names = Vec::from_iter((0..20).map(|test| format!("T{test:02}#m")));
        let known = Known::new(names.iter().map(|name| TestHeader::new(name, ProfileTypes::NONE)).collect());
        let plan = ShardPlan::new(&known, &vec![vec![0]; 20], 2);
        assert_eq!(plan.methods.values().filter(|&&shard| shard == 0).count(), 10);
        assert_eq!(Vec::from_iter(plan.repeated), [(1, names[0].clone())]);
    }

    #[test]
    fn invocations_and_tests_that_need_each_other_stay_together() {
        let tests = [("A#m[1]", 1), ("A#m[2]", 1), ("B#reads", 1), ("C#writes", 1), ("D#alone", 1)];
        assert_eq!(plan(&tests, &[(2, 3)], 1000), [0, 0, 1, 1, 2]);
    }
}
