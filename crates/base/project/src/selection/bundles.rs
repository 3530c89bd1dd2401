//! Which tests cannot be run apart, so that a budget can price them together.

use super::prerequisites;
use difa_model::TestHeader;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

/// Tests are known by their positions among those given.
pub struct Bundles {
    /// Each holds tests of which all run or none.
    pub members: Vec<Vec<usize>>,
    /// By test.
    pub bundle_of: Vec<usize>,
    /// The tests that run even if none is chosen.
    pub unavoidable: Vec<usize>,
    /// By bundle: the others that it brings along itself.
    needs: Vec<BTreeSet<usize>>,
}

impl Bundles {
    /// Where the agent skips tests: it cannot part the rows of a JUnitParams method, or the tests of a Kotest spec.
    pub fn inside_jvm(known: &[&TestHeader]) -> Self {
        Self::by_key(known, |TestHeader { identity, .. }| {
            match (&identity.method, &identity.reported_class, &identity.unique_id) {
                (None, None, None) => identity.class().map(|spec| (spec, "")),
                _ => identity.class_and_method().filter(|_| identity.is_only_by_class),
            }
        })
    }

    /// Tests with one key go together, and a test without one goes alone.
    pub(super) fn by_key<'a, Key: Hash + Eq>(
        known: &[&'a TestHeader],
        key: impl Fn(&'a TestHeader) -> Option<Key>,
    ) -> Self {
        let (mut numbers, mut members, mut bundle_of) = (HashMap::new(), Vec::new(), Vec::new());
        for (test, header) in known.iter().enumerate() {
            let bundle = key(header).map_or(members.len(), |key| *numbers.entry(key).or_insert(members.len()));
            members.resize(members.len().max(bundle + 1), Vec::new());
            members[bundle].push(test);
            bundle_of.push(bundle);
        }
        let needs = vec![BTreeSet::new(); members.len()];
        let mut bundles = Self { members, bundle_of, unavoidable: Vec::new(), needs };
        let positions: HashMap<_, _> = known.iter().enumerate().map(|(test, header)| (&header.name, test)).collect();
        for (test, header) in known.iter().enumerate() {
            let needed = prerequisites::of(known, header);
            needed.into_iter().for_each(|other| bundles.add_need(test, positions[&other.name]));
        }
        bundles
    }

    /// Says that `other` runs if `test` does.
    pub fn add_need(&mut self, test: usize, other: usize) {
        self.needs[self.bundle_of[test]].insert(self.bundle_of[other]);
    }

    /// The bundle, and then all that run if it does.
    pub fn with_needs(&self, bundle: usize) -> Vec<usize> {
        let (mut found, mut next) = (vec![bundle], 0);
        while let Some(&bundle) = found.get(next) {
            let new: Vec<_> = self.needs[bundle].iter().filter(|other| !found.contains(other)).collect();
            found.extend(new);
            next += 1;
        }
        found
    }
}
