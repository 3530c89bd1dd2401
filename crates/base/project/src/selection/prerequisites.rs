//! TestNG refuses to run a test without those that it depends on, which it finds by regular expressions.

use difa_model::TestHeader;
use regex_lite::Regex;
use std::collections::BTreeSet;

pub fn with_prerequisites<'a>(known: &[&'a TestHeader], mut tests: Vec<&'a TestHeader>) -> Vec<&'a TestHeader> {
    let mut names: BTreeSet<_> = tests.iter().map(|test| &test.name).collect();
    let mut next = 0;
    while let Some(&test) = tests.get(next) {
        tests.extend(of(known, test).into_iter().filter(|other| names.insert(&other.name)));
        next += 1;
    }
    tests
}

/// Those that the test names itself.
pub fn of<'a>(known: &[&'a TestHeader], test: &TestHeader) -> Vec<&'a TestHeader> {
    let by_group = test.identity.needs_groups.iter().flat_map(|pattern| in_groups(known, pattern));
    by_group.chain(test.identity.needs_methods.iter().flat_map(|pattern| named(known, pattern, test))).collect()
}

fn in_groups<'a>(known: &[&'a TestHeader], pattern: &str) -> Vec<&'a TestHeader> {
    let matches = matcher(pattern);
    known.iter().copied().filter(|test| test.identity.groups.iter().any(|group| matches(group))).collect()
}

/// The pattern may name a method alone, or with its class, or with the superclass that declares it.
fn named<'a>(known: &[&'a TestHeader], pattern: &str, dependent: &TestHeader) -> Vec<&'a TestHeader> {
    let matching = |is_match: &dyn Fn(&TestHeader, &str, &str) -> bool| -> Vec<_> {
        known
            .iter()
            .copied()
            .filter(|test| test.identity.class_and_method().is_some_and(|(class, name)| is_match(test, class, name)))
            .collect()
    };
    // TestNG takes `$` for the mark of a nested class.
    let pattern = pattern.replace('$', r"\$");
    let (matches, is_own) = (matcher(&pattern), |class: &str| dependent.identity.class() == Some(class));
    let is_declared = |test: &TestHeader, name: &str| {
        test.identity.declared_by.as_deref().is_some_and(|it| matches(&format!("{it}.{name}")))
    };
    let found = matching(&|test, class, name| {
        matches(&format!("{class}.{name}")) || is_own(class) && (matches(name) || is_declared(test, name))
    });
    if !found.is_empty() {
        return found;
    }
    // The dependent's class overrides the method, or another class inherits it.
    let matches_method = matcher(pattern.rsplit('.').next().unwrap_or_default());
    matching(&|test, class, name| is_own(class) && matches_method(name) || is_declared(test, name))
}

/// A pattern that only Java understands, such as a look-ahead, matches everything: too many tests do no harm.
fn matcher(pattern: &str) -> impl Fn(&str) -> bool + use<> {
    let regex = Regex::new(&format!("^(?:{pattern})$"));
    move |text| regex.as_ref().map_or(true, |regex| regex.is_match(text))
}
