//! The init script that makes Gradle leave tests out.

use crate::selection::{ExclusionFormat, Exclusions, Method};
use difa_model::{Identity, TestHeader};
use std::collections::BTreeSet;

/// A Groovy string holds at most 65,535 bytes.
const PATTERNS_PER_STRING: usize = 100;

pub struct FilterScript;

impl ExclusionFormat for FilterScript {
    /// Gradle tries any method in the classes and suites around it.
    fn other_classes(test: &Identity) -> impl Iterator<Item = &String> {
        test.within.iter().chain(&test.suites)
    }

    /// Gradle cannot escape its wildcard, and takes a class with no package to mean that name in every package.
    fn spared<'a>(known: &[&'a TestHeader], needed: &BTreeSet<Method>) -> BTreeSet<Method<'a>> {
        let is_too_wide = |&(class, name): &Method| {
            let is_namesake = |&(other, its): &Method| its == name && other.rsplit('.').next() == Some(class);
            [class, name].iter().any(|text| text.contains(|c: char| c == '*' || c.is_control()))
                || !class.contains('.') && needed.iter().any(is_namesake)
        };
        known.iter().flat_map(|test| Self::aliases(test)).filter(is_too_wide).collect()
    }

    fn write(_known: &[&TestHeader], excluded: &Exclusions) -> String {
        let mut patterns = Vec::new();
        for (&(class, name), &is_suffixed) in &excluded.methods {
            let suffixes: &[&str] = if is_suffixed { &["", "[*", "(*"] } else { &[""] };
            patterns.extend(suffixes.iter().map(|suffix| format!("{class}.{name}{suffix}")));
        }
        let string = |patterns: &[String]| {
            format!("'''\n{}\n''',\n", patterns.join("\n").replace('\\', r"\\").replace('\'', r"\'"))
        };
        let strings: String = patterns.chunks(PATTERNS_PER_STRING).map(string).collect();
        let suite = |suite: &&str| format!("        task.exclude '{}.class'\n", suite.replace('.', "/"));
        let suites: String = excluded.suites.iter().map(suite).collect();
        format!(
            "// The tests to leave out: gradle test --init-script FILE
def excluded = [
{strings}].collectMany {{ it.readLines() }}.findAll()

allprojects {{
    tasks.withType(Test).configureEach {{ task ->
        excluded.each {{ task.filter.excludeTestsMatching(it) }}
        // Gradle runs the whole of any suite to which no pattern might apply.
        task.filter.excludeTestsMatching('*.no such test')
        task.filter.failOnNoMatchingTests = false
{suites}    }}
}}
"
        )
    }
}
