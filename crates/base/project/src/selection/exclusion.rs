//! Selecting by leaving the other tests out, so that new tests still run.

use super::{Bundles, Method, SelectionFile};
use difa_model::{Identity, TestHeader};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Exclusions<'a> {
    /// Those of which no invocation is needed, each with whether JUnit 4 adds to its name.
    pub methods: BTreeMap<Method<'a>, bool>,
    /// Suite classes that are left out whole.
    pub suites: BTreeSet<&'a str>,
}

pub trait ExclusionFormat {
    /// The other classes in which the tool looks for a test's method.
    fn other_classes(test: &Identity) -> impl Iterator<Item = &String>;

    /// The methods that cannot be excluded without taking others along.
    fn spared<'a>(known: &[&'a TestHeader], needed: &BTreeSet<Method>) -> BTreeSet<Method<'a>>;

    fn write(known: &[&TestHeader], excluded: &Exclusions) -> String;

    /// A method runs unless it is excluded under each of these names, its own first.
    fn aliases(test: &TestHeader) -> Vec<Method<'_>> {
        let Some((class, name)) = filtered_name(test) else { return Vec::new() };
        let others = Self::other_classes(&test.identity).map(String::as_str);
        std::iter::once(class).chain(others).map(|class| (class, name)).collect()
    }

    fn bundles(known: &[&TestHeader]) -> Bundles {
        let mut bundles = Bundles::by_key(known, filtered_name);
        let by_own_name: BTreeMap<_, _> =
            known.iter().enumerate().filter_map(|(at, test)| Some((filtered_name(test)?, at))).collect();
        for (at, test) in known.iter().enumerate() {
            let namesakes = Self::aliases(test).into_iter().filter_map(|alias| by_own_name.get(&alias));
            namesakes.for_each(|&namesake| bundles.add_need(namesake, at));
        }
        let (_, runs) = Self::exclusions(known, Vec::new());
        bundles.unavoidable = (0..known.len()).filter(|&test| runs[test]).collect();
        bundles
    }

    fn select<'a>(known: &[&'a TestHeader], needed: Vec<&'a TestHeader>) -> SelectionFile {
        let (excluded, runs) = Self::exclusions(known, needed);
        SelectionFile { text: Self::write(known, &excluded), running: runs.into_iter().filter(|&runs| runs).count() }
    }

    /// Also says, by test, whether it runs.
    fn exclusions<'a>(known: &[&'a TestHeader], mut needed: Vec<&'a TestHeader>) -> (Exclusions<'a>, Vec<bool>) {
        let suites = fill_suites(known, &mut needed);
        let mut kept: BTreeSet<_> = needed.iter().filter_map(|test| filtered_name(test)).collect();
        kept.extend(Self::spared(known, &kept));
        let mut excluded = Exclusions { suites, ..Exclusions::default() };
        for test in known {
            for alias in Self::aliases(test).into_iter().take_while(|alias| !kept.contains(alias)) {
                *excluded.methods.entry(alias).or_default() |= test.identity.is_suffixed;
            }
        }
        let runs = |test: &&TestHeader| {
            let aliases = Self::aliases(test);
            aliases.is_empty()
                || test.identity.is_unfiltered
                || aliases.iter().any(|alias| !excluded.methods.contains_key(alias))
        };
        let runs = known.iter().map(runs).collect();
        (excluded, runs)
    }
}

/// What a build tool's filter takes for the test's class and method.
fn filtered_name(test: &TestHeader) -> Option<Method<'_>> {
    test.identity
        .class_and_method()
        .or_else(|| test.identity.reported_class.as_deref().zip(test.identity.member.as_deref()))
}

/// A suite of the JUnit Platform fails if it is left with no test. Returns the empty suites that only repeat other
/// tests. Any other may be the only way to a new test, so its quickest member becomes `needed`.
fn fill_suites<'a>(known: &[&'a TestHeader], needed: &mut Vec<&'a TestHeader>) -> BTreeSet<&'a str> {
    let mut filled: BTreeSet<_> =
        needed.iter().flat_map(|test| test.identity.suites.iter().map(String::as_str)).collect();
    let mut members: Vec<_> = known.iter().filter(|test| !test.identity.suites.is_empty()).collect();
    members.sort_by_key(|test| (test.outcome.is_failure(), test.duration));
    let mut dropped = BTreeSet::new();
    for test in members {
        let (repeating, others): (Vec<_>, Vec<_>) = test
            .identity
            .suites
            .iter()
            .map(String::as_str)
            .filter(|suite| !filled.contains(suite))
            .partition(|suite| test.identity.repeating_suites.iter().any(|repeating| repeating == *suite));
        dropped.extend(repeating);
        if !others.is_empty() {
            needed.push(test);
            filled.extend(test.identity.suites.iter().map(String::as_str));
        }
    }
    &dropped - &filled
}
