//! Parts and profile types in a few words.

use crate::explanation::Reach;
use crate::explanation::parts::{Kind, Parts};
use difa_model::{ProfileType, counted};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const NAMED_METHODS: usize = 2;

/// In the plural.
pub fn type_title(kind: ProfileType) -> &'static str {
    type_words(kind).0
}

pub fn type_meaning(kind: ProfileType) -> &'static str {
    type_words(kind).1
}

fn type_words(kind: ProfileType) -> (&'static str, &'static str) {
    match kind {
        ProfileType::Mc => ("methods", "a method was called"),
        ProfileType::Mcp => ("calls", "one method called another"),
        ProfileType::Bb => ("blocks", "a stretch of code without jumps ran"),
        ProfileType::Bbe => ("branches", "one block led to another"),
        ProfileType::Dup => ("def-use pairs", "one line read what another wrote"),
        ProfileType::Ifp => ("flows", "one variable had a say in another, however indirectly"),
        ProfileType::Slicep => ("slices", "one line had a say in another, however indirectly"),
        ProfileType::Values => ("values", "a place saw one kind of value, such as null, empty or zero"),
        ProfileType::Chain => ("chains", "one line read what another had made from a third"),
        ProfileType::Context => ("contexts", "one line combined what certain others wrote"),
        ProfileType::Imported => ("features", "whatever the imported file counts"),
    }
}

/// Such as "a, b and c".
pub(crate) fn listed(items: &[impl AsRef<str>]) -> String {
    match items.iter().map(AsRef::as_ref).collect::<Vec<_>>().split_last() {
        None => String::new(),
        Some((only, [])) => (*only).to_owned(),
        Some((last, first)) => format!("{} and {last}", first.join(", ")),
    }
}

impl Reach {
    /// The coarsest of some parts, such as "5 lines of Cart.add and Cart.total". The methods of the rarest are named.
    pub(crate) fn phrase(&self, parts: &Parts, frequencies: &[u32]) -> Option<String> {
        // Lines say more than the methods that they are in.
        let has_lines = parts.iter().any(|part| self.part(part).kind == Kind::Line);
        let telling = || parts.iter().filter(|&part| !has_lines || self.part(part).kind != Kind::Method);
        let grain = telling().map(|part| self.part(part).kind.grain()).min()?;
        let meant: Vec<_> = telling().filter(|&part| self.part(part).kind.grain() == grain).collect();

        let mut by_name = BTreeMap::new();
        for &part in &meant {
            let method = &self.methods()[self.part(part).site.method as usize];
            let (rarest, count) = by_name.entry(&method.name).or_insert((u32::MAX, 0));
            (*rarest, *count) = (frequencies[part as usize].min(*rarest), *count + 1);
        }
        let mut ranked = Vec::from_iter(by_name);
        ranked.sort_by_key(|&(_, (rarest, count))| (rarest, Reverse(count)));
        let first = self.part(meant[0]);
        let mut names: Vec<_> = ranked.iter().take(NAMED_METHODS).map(|&(name, _)| name.clone()).collect();
        let is_imported = self.methods()[first.site.method as usize].file.is_none();
        let other = if is_imported { "other feature" } else { "other method" };
        names.extend((ranked.len() > NAMED_METHODS).then(|| counted(ranked.len() - NAMED_METHODS, other)));

        let (methods, line) = (listed(&names), first.site.line.unwrap_or_default());
        let (one, several) = match first.kind {
            Kind::Method => return Some(methods),
            Kind::Line => ("", "lines of"),
            Kind::Branch { .. } => ("a branch at ", "branches in"),
            Kind::Pair { .. } => ("a def-use pair at ", "def-use pairs in"),
        };
        // A lambda shares its line with the method around it.
        let place =
            |&part: &u32| (&self.methods()[self.part(part).site.method as usize].file, self.part(part).site.line);
        let count =
            if first.kind == Kind::Line { BTreeSet::from_iter(meant.iter().map(place)).len() } else { meant.len() };
        Some(if count == 1 { format!("{one}line {line} of {methods}") } else { format!("{count} {several} {methods}") })
    }
}
