//! Finds the stored test that one of PIT's ids stands for. A wrong match would falsify an evaluation, so it never guesses.

use super::ids::Id;
use difa_model::one_line;
use difa_selection::suite::Suite;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::Path;

pub struct Matcher<'a> {
    suite: &'a Suite,
    /// Without the module, which PIT does not name.
    by_name: BTreeMap<&'a str, Vec<usize>>,
    by_unique_id: FxHashMap<&'a str, Vec<usize>>,
    /// By class, and JUnit 4's own name for the test.
    by_member: FxHashMap<(&'a str, &'a str), Vec<usize>>,
    /// By class and method: the labels that PIT has.
    labels: FxHashMap<(&'a str, &'a str), BTreeSet<&'a str>>,
}

impl<'a> Matcher<'a> {
    /// Where modules have tests of one name, the absolute path of PIT's `report` tells which is meant.
    pub fn new(suite: &'a Suite, ids: &'a [Id], report: &Path) -> Self {
        let mut matcher = Self {
            suite,
            by_name: BTreeMap::new(),
            by_unique_id: FxHashMap::default(),
            by_member: FxHashMap::default(),
            labels: FxHashMap::default(),
        };
        for (test, header) in suite.tests.iter().map(|test| &test.header).enumerate() {
            let module = header.identity.module().unwrap_or_default();
            let name = match header.name.strip_prefix(module).and_then(|name| name.strip_prefix(':')) {
                Some(name) if report.ancestors().any(|folder| folder.ends_with(module)) => name,
                Some(_) => continue,
                None => &header.name,
            };
            matcher.by_name.entry(name).or_default().push(test);
            if let Some(id) = header.identity.unique_id.as_deref() {
                matcher.by_unique_id.entry(id).or_default().push(test);
            }
            if let Some(member) = header.identity.class().zip(header.identity.member.as_deref()) {
                matcher.by_member.entry(member).or_default().push(test);
            }
        }
        for id in ids.iter().filter(|id| !id.label.is_empty()) {
            matcher.labels.entry((&id.class, &id.method)).or_default().insert(&id.label);
        }
        matcher
    }

    /// The error says why there is no one test.
    pub fn find(&self, id: &Id) -> Result<usize, String> {
        let Id { class, method, invocations, label, .. } = id;
        let name = || {
            one_line(&if method.is_empty() { class.clone() } else { format!("{class}#{method}{invocations}{label}") })
        };
        match self.candidates(id)[..] {
            [test] => Ok(test),
            [] if !label.is_empty() && !self.within(&format!("{class}#{method}")).is_empty() => {
                Err(format!("the store has no row labelled `{}` (older recordings lack labels)", name()))
            }
            [] => Err(format!("the store has no test named `{}`", name())),
            ref tests => {
                Err(format!("PIT ran the {} tests of `{}` as one, so no killer is known", tests.len(), name()))
            }
        }
    }

    fn candidates(&self, id: &Id) -> Vec<usize> {
        let Id { class, method, parameters, invocations, label, unique_id } = id;
        let exact = unique_id.as_deref().and_then(|id| self.by_unique_id.get(id).or(self.by_name.get(id)));
        let member = format!("{method}{label}");
        if let Some(tests) = exact.or(self.by_member.get(&(class, &member))) {
            return tests.clone();
        }
        let names = match (method.is_empty(), label.is_empty()) {
            // A whole class, or a method of TestNG's after a dot.
            (true, _) => {
                [Some(class.clone()), class.rsplit_once('.').map(|(class, method)| format!("{class}#{method}"))]
            }
            (_, true) => [format!("({parameters})"), String::new()]
                .map(|types| Some(format!("{class}#{method}{types}{invocations}"))),
            // A member that is no method keeps JUnit 4's name, which must not be mistaken for a row.
            _ => [
                self.row(id).map(|row| format!("{class}#{method}[{row}]")),
                index_in(label).is_none().then(|| format!("{class}#{member}")),
            ],
        };
        names.iter().flatten().map(|name| self.within(name)).find(|tests| !tests.is_empty()).unwrap_or_default()
    }

    /// The test of that name, or else the methods, overloads or invocations under it.
    fn within(&self, name: &str) -> Vec<usize> {
        self.by_name.get(name).cloned().unwrap_or_else(|| {
            let from_here = self.by_name.range::<str, _>((Bound::Excluded(name), Bound::Unbounded));
            let longer = from_here.map_while(|(other, tests)| Some((other.strip_prefix(name)?, tests)));
            longer.filter(|(rest, _)| rest.starts_with(['#', '$', '(', '['])).flat_map(|it| it.1).copied().collect()
        })
    }

    /// For a recording without labels: the row, from 1, if all of the method's labels can be `Parameterized`'s `{index}`.
    fn row(&self, id: &Id) -> Option<usize> {
        let stored = self.within(&format!("{}#{}", id.class, id.method));
        if stored.iter().any(|&test| self.suite.tests[test].header.identity.member.is_some()) {
            return None;
        }
        let labels = &self.labels[&(&*id.class, &*id.method)];
        let indexes: BTreeSet<_> = labels.iter().map(|label| index_in(label)).collect::<Option<_>>()?;
        (indexes.len() == labels.len() && *indexes.last()? < stored.len()).then_some(index_in(&id.label)? + 1)
    }
}

/// Of `[0]`, or of the usual `[0: text]`.
fn index_in(label: &str) -> Option<usize> {
    label.strip_prefix('[')?.split([']', ':']).next()?.parse().ok()
}
