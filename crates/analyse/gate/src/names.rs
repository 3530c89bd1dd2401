//! Tests by the beginnings of their names.

pub use difa_impact::enclosing;
use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

pub fn starting_with<'a, T>(tests: &'a BTreeMap<String, T>, prefix: &str) -> impl Iterator<Item = (&'a String, &'a T)> {
    tests.range::<str, _>((Included(prefix), Unbounded)).take_while(move |(name, _)| name.starts_with(prefix))
}

/// A method's one test, or its invocations.
pub fn of_method<'a, T>(tests: &'a BTreeMap<String, T>, stem: &str) -> impl Iterator<Item = (&'a String, &'a T)> {
    starting_with(tests, stem).filter(move |(name, _)| name.len() == stem.len() || name[stem.len()..].starts_with('['))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_does_not_hold_its_namesakes() {
        let tests = BTreeMap::from(["A#m", "A#m(int)", "A#m2[1]", "A#m[1]", "A#n"].map(|name| (name.to_owned(), ())));
        assert_eq!(of_method(&tests, "A#m").map(|(name, _)| name).collect::<Vec<_>>(), ["A#m", "A#m[1]"]);
    }
}
