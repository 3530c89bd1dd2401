//! The names by which users mean a test.

use difa_model::matches_wildcard;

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

/// Whether a pattern matches one of those names, with its package or without.
pub fn is_named_by(patterns: &[String], test: &str) -> bool {
    let simple = |name: &str| name[..name.find('#').unwrap_or(name.len())].rfind('.').map_or(0, |dot| dot + 1);
    let mut names = enclosing(test).flat_map(|name| [name, &name[simple(name)..]]);
    !patterns.is_empty() && names.any(|name| patterns.iter().any(|pattern| matches_wildcard(pattern, name)))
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
    fn a_pattern_may_name_a_class_a_method_or_a_package() {
        let names =
            |pattern: &str| is_named_by(&[pattern.into()], "core:shop.SmokeTest$Inner#adds(java.lang.String)[2]");
        assert_eq!(["*SmokeTest", "SmokeTest", "shop.*", "core:*", "*#adds"].map(names), [true; 5]);
        assert_eq!(["Smoke", "*#add", "other.*", "String"].map(names), [false; 4]);
    }
}
