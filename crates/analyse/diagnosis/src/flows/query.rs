//! Information flows between the variables and untraced calls that two patterns match.

use crate::slices::sets_holding;
use az::StrictAs;
use difa_model::{Factored, Profile, ProfileType, Row, SetCount, matches_wildcard};

/// A missing pattern matches everything.
pub struct FlowQuery<'a> {
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
}

/// One test's matching flows, still factored.
pub struct Flows {
    /// Whether each pattern matched any name, even if nothing flowed.
    pub knows_from: bool,
    pub knows_to: bool,
    /// The variables, then the untraced callees.
    labels: Vec<String>,
    table: Factored,
}

impl FlowQuery<'_> {
    /// `profile` must have `ifp`.
    pub fn flows(&self, mut profile: Profile) -> Flows {
        let mut labels = profile.labels(ProfileType::Ifp);
        let is_source: Vec<_> = labels.iter().map(|name| matches(self.from, name)).collect();
        labels.append(&mut profile.names.callees);
        let is_sink: Vec<_> = labels.iter().map(|name| matches(self.to, name)).collect();

        let mut table = profile.take_sets(ProfileType::Ifp);
        let first_callee = is_source.len().strict_as::<u32>();
        let calls = profile.untraced_calls.iter();
        table.counts.extend(calls.map(|it| SetCount { to: first_callee + it.callee, set: it.flow, count: it.count }));
        let holds_source = sets_holding(&table.sets, |variable| is_source[variable as usize]);
        table.counts.retain(|entry| is_sink[entry.to as usize] && holds_source[entry.set as usize]);
        table.counts.sort_unstable();
        // With the other parts emptied, a set expands to its sources alone.
        table.sets.unions.iter_mut().flatten().filter(|part| !holds_source[**part as usize]).for_each(|part| *part = 0);
        Flows { knows_from: is_source.contains(&true), knows_to: is_sink.contains(&true), labels, table }
    }
}

impl Flows {
    pub fn is_empty(&self) -> bool {
        self.table.counts.is_empty()
    }

    /// Streams the flows, grouped by where they end, until `visit` fails.
    pub fn try_for_each<E>(&self, mut visit: impl FnMut(Row) -> Result<(), E>) -> Result<(), E> {
        self.table.try_for_each_pair(|pair| {
            visit(Row { from: &self.labels[pair.from as usize], to: &self.labels[pair.to as usize], count: pair.count })
        })
    }
}

/// A pattern may leave out a method's descriptor.
fn matches(pattern: Option<&str>, name: &str) -> bool {
    let Some(pattern) = pattern else { return true };
    let without_descriptor = |(method, rest): (&str, &str)| {
        matches_wildcard(pattern, &[method, rest.find('#').map_or("", |local| &rest[local..])].concat())
    };
    matches_wildcard(pattern, name) || name.split_once('(').is_some_and(without_descriptor)
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn descriptors_are_optional() {
        assert!(matches(Some("*.println"), "java.io.PrintStream.println(I)V"));
        assert!(matches(Some("*.println(I)V"), "java.io.PrintStream.println(I)V"));
        assert!(matches(Some("a.C.run#count"), "a.C.run(I)V#count"));
        assert!(!matches(Some("a.C.run"), "a.C.run(I)V#count"));
        assert!(!matches(Some("*#count"), "a.C.count"));
    }
}
