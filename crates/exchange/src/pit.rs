//! PIT's `mutations.xml`, written with `fullMutationMatrix`: each mutant is a defect, revealed by its killing tests.

use crate::tables::{lines, place};
use anyhow::{Context, Result, ensure};
use difa_model::{counted, one_line};
use difa_suite::Suite;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::Path;

#[derive(Deserialize)]
struct Mutations {
    #[serde(default)]
    mutation: Vec<Mutation>,
}

#[derive(Deserialize)]
struct Mutation {
    #[serde(rename = "killingTests")]
    killing_tests: Option<String>,
}

/// By mutant: the stored tests that kill it.
pub fn read_killers(path: &Path, suite: &Suite) -> Result<Vec<Vec<usize>>> {
    let file = std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mutations: Mutations = quick_xml::de::from_reader(BufReader::new(file))
        .with_context(|| format!("{} is not a whole mutations.xml: run PIT again", path.display()))?;
    let (mut found, mut killers) = (BTreeMap::new(), Vec::new());
    for mutation in &mutations.mutation {
        let ids = mutation.killing_tests.as_deref().with_context(|| {
            format!("{} has only each mutant's first killer: run PIT with -DfullMutationMatrix=true", path.display())
        })?;
        let find = |id| *found.entry(id).or_insert_with(|| names(id).iter().find_map(|name| suite.find(name)));
        killers.push(split_ids(ids).into_iter().filter_map(find).collect::<Vec<_>>());
    }
    let unknown: Vec<_> = found.iter().filter(|(_, test)| test.is_none()).map(|(&id, _)| id).collect();
    if let Some(id) = unknown.first() {
        let escaped = quick_xml::escape::minimal_escape(*id);
        let line = lines(path)?.map_while(Result::ok).find(|(_, text)| text.contains(&*escaped));
        let place = line.map_or(path.display().to_string(), |(line, _)| place(path, line));
        let problem = format!("{place}: the store has no test named `{}`", one_line(&names(id)[0]));
        ensure!(unknown.len() < found.len(), "{problem}, nor any other of PIT's: profile the tests that PIT ran");
        suite.listener.warn(&format!(
            "{problem}; left out {} of PIT's {}",
            unknown.len(),
            counted(found.len(), "killing test")
        ));
    }
    let unkilled = killers.iter().filter(|tests| tests.is_empty()).count();
    if unkilled > 0 {
        suite
            .listener
            .note(&format!("left out {unkilled} of {}, which no stored test kills", counted(killers.len(), "mutant")));
    }
    Ok(killers)
}

/// PIT joins ids with `|`, which the name of a JUnit 4 parameter set may hold too.
fn split_ids(list: &str) -> Vec<&str> {
    let is_whole = |id: &str| match id.contains("[engine:") {
        true => id.ends_with(']'),
        false => !id.contains('[') || junit4_parts(id).is_some_and(|(class, _)| id.starts_with(class)),
    };
    let (mut ids, mut start) = (Vec::new(), 0);
    for end in list.match_indices('|').map(|(at, _)| at).chain([list.len()]) {
        if end == list.len() || is_whole(&list[start..end]) {
            ids.push(&list[start..end]);
            start = end + 1;
        }
    }
    ids.retain(|id| !id.is_empty());
    ids
}

/// The names that the store may have for the test, likeliest first.
fn names(id: &str) -> Vec<String> {
    if let Some((_, segments)) = id.split_once("[engine:") {
        return platform_names(segments);
    }
    match (junit4_parts(id), id.rsplit_once('.')) {
        (Some((class, name)), _) => {
            junit4_names(class, name.strip_prefix(class).and_then(|name| name.strip_prefix('.')).unwrap_or(name))
        }
        (None, Some((class, method))) => vec![format!("{class}#{method}")],
        (None, None) => vec![id.to_owned()],
    }
}

/// The class and the rest of `method[0](pkg.Class)`.
fn junit4_parts(description: &str) -> Option<(&str, &str)> {
    let (name, class) = description.strip_suffix(')')?.rsplit_once('(')?;
    (!class.is_empty()).then_some((class, name))
}

/// JUnit 4 counts invocations from 0, as `method[0]` or commonly `method[0: text]`.
fn junit4_names(class: &str, name: &str) -> Vec<String> {
    let numbered = name.split_once('[').and_then(|(method, label)| {
        let index: usize = label.split([']', ':']).next()?.parse().ok()?;
        Some(format!("{class}#{method}[{}]", index.checked_add(1)?))
    });
    numbered.into_iter().chain([format!("{class}#{name}")]).collect()
}

/// Reads what follows `[engine:` in an id such as `[engine:junit-jupiter]/[class:p.C]/[method:m(int)]`.
fn platform_names(segments: &str) -> Vec<String> {
    let (mut class, mut signature, mut invocation) = (String::new(), String::new(), String::new());
    for (kind, value) in segments.trim_end_matches(']').split("]/[").filter_map(|segment| segment.split_once(':')) {
        let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
        match kind {
            "class" | "class-template" | "runner" => class = value,
            "nested-class" | "nested-class-template" => class = format!("{class}${value}"),
            "method" | "test-template" | "test-factory" => signature = value,
            "test" => match junit4_parts(&value).filter(|_| !value.starts_with('[')) {
                Some((class, name)) => return junit4_names(class, name),
                None => continue,
            },
            _ => invocation.extend(value.strip_prefix('#').map(|number| format!("[{number}]"))),
        }
    }
    let method = signature.split('(').next().unwrap_or_default();
    [method, &signature].map(|method| format!("{class}#{method}{invocation}")).to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ids are as PIT 1.19.1 wrote them, alone and with its JUnit 5 plugin 1.2.2.
    #[test]
    fn maps_the_ids_of_every_kind_of_test() {
        let jupiter = "p.New.[engine:junit-jupiter]/[class:p.New]";
        let vintage = "p.Old.[engine:junit-vintage]/[runner:p.Old]";
        let cases = [
            ("p.Old.adds(p.Old)".to_owned(), "p.Old#adds"),
            ("p.Old.adds[0](p.Old)".to_owned(), "p.Old#adds[1]"),
            ("p.Old.adds[1: a.b|(2)](p.Old)".to_owned(), "p.Old#adds[2]"),
            (format!("{vintage}/[test:adds(p.Old)]"), "p.Old#adds"),
            (format!("{vintage}/[test:%5B1%5D]/[test:adds%5B1%5D(p.Old)]"), "p.Old#adds[2]"),
            (format!("{vintage}/[test:%5B0%3A a.b|(1)%5D]/[test:adds%5B0%3A a.b|(1)%5D(p.Old)]"), "p.Old#adds[1]"),
            (format!("{jupiter}/[method:adds()]"), "p.New#adds"),
            (format!("{jupiter}/[nested-class:Inner]/[method:deep()]"), "p.New$Inner#deep"),
            (
                format!("{jupiter}/[test-template:m(%5BI, java.lang.String)]/[test-template-invocation:#2]"),
                "p.New#m[2]",
            ),
            (format!("{jupiter}/[test-factory:made()]/[dynamic-test:#1]"), "p.New#made[1]"),
            (format!("{jupiter}/[test-factory:made()]/[dynamic-container:#2]/[dynamic-test:#1]"), "p.New#made[2][1]"),
        ];
        let list = cases.each_ref().map(|(id, _)| id.as_str()).join("|");
        let found: Vec<_> = split_ids(&list).into_iter().map(|id| names(id).remove(0)).collect();
        assert_eq!(found, cases.map(|(_, name)| name));
        assert!(split_ids("").is_empty());
    }
}
