//! Tests by the beginnings of their names.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

pub fn starting_with<'a, T>(tests: &'a BTreeMap<String, T>, prefix: &str) -> impl Iterator<Item = (&'a String, &'a T)> {
    tests.range::<str, _>((Included(prefix), Unbounded)).take_while(move |(name, _)| name.starts_with(prefix))
}

/// A method's one test, or its invocations.
pub fn of_method<'a, T>(tests: &'a BTreeMap<String, T>, stem: &str) -> impl Iterator<Item = (&'a String, &'a T)> {
    starting_with(tests, stem).filter(move |(name, _)| name.len() == stem.len() || name[stem.len()..].starts_with('['))
}

/// The names that stand for a test in a list: its own, and those of the invocations, the method and the classes that
/// it lies in. Each comes with its module and without.
pub fn enclosing(name: &str) -> impl Iterator<Item = &str> {
    let class_end = name.find('#').unwrap_or(name.len());
    let unqualified = name[..class_end].rfind(':').filter(|_| class_end < name.len()).map(|colon| &name[colon + 1..]);
    std::iter::once(name).chain(unqualified).flat_map(|name| {
        let class_end = name.find('#').unwrap_or(0);
        let ends = name.char_indices().rev().filter(move |&(at, letter)| match letter {
            '[' | '(' => at > class_end && class_end > 0,
            '#' => at == class_end,
            '$' => at < class_end,
            _ => false,
        });
        std::iter::once(name).chain(ends.map(move |(end, _)| &name[..end]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_lies_in_its_method_and_classes() {
        let found = |name| enclosing(name).collect::<Vec<_>>().join(" ");
        assert_eq!(found("a.B$C#m[2][1]"), "a.B$C#m[2][1] a.B$C#m[2] a.B$C#m a.B$C a.B");
        assert_eq!(found("core:B#m(int)"), "core:B#m(int) core:B#m core:B B#m(int) B#m B");
        assert_eq!(found("[engine:x]/[y:z]"), "[engine:x]/[y:z]");
    }

    #[test]
    fn a_method_does_not_hold_its_namesakes() {
        let tests = BTreeMap::from(["A#m", "A#m(int)", "A#m2[1]", "A#m[1]", "A#n"].map(|name| (name.to_owned(), ())));
        assert_eq!(of_method(&tests, "A#m").map(|(name, _)| name).collect::<Vec<_>>(), ["A#m", "A#m[1]"]);
    }
}
