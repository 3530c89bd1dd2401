//! The tests that must run with the chosen ones.

use super::method;
use difa_model::TestHeader;
use std::collections::BTreeSet;

/// TestNG refuses to run a test without those that it depends on.
pub fn with_prerequisites<'a>(known: &[&'a TestHeader], mut tests: Vec<&'a TestHeader>) -> Vec<&'a TestHeader> {
    let list = |test: &'a TestHeader, key| test.property(key).unwrap_or_default().lines();
    // TestNG takes these as regular expressions, of which `.*` is the one in common use.
    let matches = |pattern: &str, name| difa_model::matches_wildcard(&pattern.replace(".*", "*"), name);
    let needs = |test: &'a TestHeader, other: &'a TestHeader| {
        let names_other = |needed: &str| {
            let Some((class, name)) = method(other) else { return false };
            let dot = needed.trim_end_matches(".*").rfind('.');
            let (owner, needed) = dot.map_or(("", needed), |dot| (&needed[..dot], &needed[dot + 1..]));
            (owner == class || test.property("class") == Some(class)) && matches(needed, name)
        };
        list(test, "needsMethods").any(names_other)
            || list(test, "needsGroups").any(|needed| list(other, "groups").any(|group| matches(needed, group)))
    };
    let mut names: BTreeSet<_> = tests.iter().map(|test| &test.name).collect();
    let mut next = 0;
    while let Some(&test) = tests.get(next) {
        if test.property("needsMethods").or(test.property("needsGroups")).is_some() {
            tests.extend(known.iter().filter(|other| needs(test, other) && names.insert(&other.name)));
        }
        next += 1;
    }
    tests
}
