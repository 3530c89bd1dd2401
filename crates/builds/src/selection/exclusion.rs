//! Selecting by leaving the other tests out, so that new tests still run.

use super::{Method, SelectionFile, method};
use difa_model::TestHeader;
use std::collections::{BTreeMap, BTreeSet};

/// The methods of which no invocation is needed, each with whether JUnit 4 adds to its name.
pub type Excluded<'a> = BTreeMap<Method<'a>, bool>;

pub trait ExclusionFormat {
    /// The property that lists the other classes in which the tool looks for a test's method.
    const OTHER_CLASSES: &str;

    /// The methods that cannot be excluded without taking others along.
    fn spared<'a>(known: &[&'a TestHeader], needed: &BTreeSet<Method>) -> BTreeSet<Method<'a>>;

    fn write(excluded: &Excluded) -> String;

    /// A method runs unless it is excluded under each of these names, its own first.
    fn aliases(test: &TestHeader) -> Vec<Method<'_>> {
        let Some((class, name)) = method(test) else { return Vec::new() };
        let others = test.property(Self::OTHER_CLASSES).unwrap_or_default().split_whitespace();
        std::iter::once(class).chain(others).map(|class| (class, name)).collect()
    }

    fn select(known: &[&TestHeader], needed: &[&TestHeader]) -> SelectionFile {
        let mut kept: BTreeSet<_> = needed.iter().filter_map(|test| method(test)).collect();
        kept.extend(Self::spared(known, &kept));
        let mut excluded = Excluded::new();
        for test in known {
            for alias in Self::aliases(test).into_iter().take_while(|alias| !kept.contains(alias)) {
                *excluded.entry(alias).or_default() |= test.property("suffixed").is_some();
            }
        }
        let is_left_out = |test: &TestHeader| {
            method(test).is_some() && Self::aliases(test).iter().all(|alias| excluded.contains_key(alias))
        };
        SelectionFile { text: Self::write(&excluded), running: known.iter().filter(|test| !is_left_out(test)).count() }
    }
}
