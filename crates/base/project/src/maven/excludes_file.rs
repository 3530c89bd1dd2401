//! The file of tests that Surefire and Failsafe leave out.

use crate::selection::{ExclusionFormat, Exclusions, Method};
use difa_model::{Identity, TestHeader};
use std::collections::{BTreeMap, BTreeSet};

pub struct ExcludesFile;

impl ExclusionFormat for ExcludesFile {
    /// Surefire 3.5 tries a TestNG method in every superclass.
    fn other_classes(test: &Identity) -> impl Iterator<Item = &String> {
        test.superclasses.iter()
    }

    /// To exclude an inherited method where it is declared would exclude it from every subclass, new ones too.
    fn spared<'a>(known: &[&'a TestHeader], _needed: &BTreeSet<Method>) -> BTreeSet<Method<'a>> {
        known
            .iter()
            .filter_map(|test| test.identity.declared_by.as_deref().zip(test.identity.method.as_deref()))
            .collect()
    }

    /// Regular expressions, because Surefire's plain patterns also match in any package that ends alike.
    fn write(known: &[&TestHeader], excluded: &Exclusions) -> String {
        // Surefire splits at `,` and `#`, and refuses `!`, even after a backslash.
        let literal = |text: &str| -> String {
            let escape = |c: char| match c {
                '$' => r"\$".to_owned(),
                _ if c.is_ascii_alphanumeric() || "_/".contains(c) => c.to_string(),
                _ => format!(r"\x{{{:x}}}", u32::from(c)),
            };
            text.chars().map(escape).collect()
        };
        let mut classes: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (&(class, name), &is_suffixed) in &excluded.methods {
            // Surefire trims a name before it compares it.
            let name = name.trim();
            classes.entry(class).or_default().push(literal(name) + if is_suffixed { r"(?s:\s*[\[(].*)?" } else { "" });
        }
        let file = |class: &str| literal(&class.replace('.', "/")) + ".class";
        let methods = classes.iter().map(|(class, names)| format!("%regex[{}#{}]\n", file(class), names.join("|")));
        let suites = excluded.suites.iter().map(|suite| format!("%regex[{}]\n", file(suite)));
        format!("# The tests to leave out: {}\n", super::command_to_run(known, "FILE"))
            + &methods.chain(suites).collect::<String>()
    }
}
