//! Which profile types a suite's tests can be compared on, and what makes them hard to compare.

use crate::suite::Listener;
use anyhow::{Result, bail};
use difa_model::{ProfileType, ProfileTypes, one_line};
use difa_store::{State, StoredTest};
use std::path::Path;

/// Fails with the remedy unless every `wanted` type was collected.
pub fn require_types(wanted: ProfileTypes, collected: ProfileTypes) -> Result<()> {
    let missing = wanted.without(collected);
    if missing.contains(ProfileType::Imported) {
        bail!("there are no imported profiles: add some with `difa-profile import FILE`");
    }
    if !missing.is_empty() {
        let types = wanted.union(collected).intersection(ProfileTypes::collectable());
        bail!("{missing} was not collected: record the tests again with `difa-profile run --profile {types} -- ...`");
    }
    Ok(())
}

/// As `--profile` takes it.
pub fn types_name(types: ProfileTypes) -> String {
    match types {
        ProfileTypes::BASIC => "basic".into(),
        ProfileTypes::FULL => "full".into(),
        _ => types.to_string(),
    }
}

/// A test that lacks a type would look as if it had done nothing, so every test must have every type that is read.
pub(crate) fn comparable_types(
    tests: &[StoredTest],
    asked: Option<ProfileTypes>,
    listener: &dyn Listener,
) -> Result<ProfileTypes> {
    let types = || tests.iter().map(|test| test.header.types);
    let in_some = types().fold(ProfileTypes::NONE, ProfileTypes::union);
    let in_all = types().fold(in_some, ProfileTypes::intersection);
    let wanted = asked.unwrap_or(in_some);
    require_types(wanted, in_some)?;
    let partial = wanted.without(in_all);
    if partial.is_empty() {
        return Ok(wanted);
    }
    let lacking = some_of(tests, |test| !partial.without(test.header.types).is_empty()).unwrap_or_default();
    if asked.is_none() && !in_all.is_empty() {
        listener.warn(&format!("only {in_all} is used, because some or all of {partial} is missing from {lacking}"));
        return Ok(in_all);
    }
    let remedy = if in_some.contains(ProfileType::Imported) {
        "keep imported and recorded tests in separate stores".to_owned()
    } else {
        format!("record them again with `difa-profile run --profile {in_some} -- ...`")
    };
    bail!("some or all of {partial} is missing from {lacking}: {remedy}, or drop them with `difa-profile forget`")
}

pub(crate) fn warn_of_states(tests: &[StoredTest], listener: &dyn Listener) {
    if let Some(tests) = some_of(tests, |test| matches!(test.state, State::Incomplete(_))) {
        listener.warn(&format!("the profile is incomplete for {tests}: `difa-profile list` says why"));
    }
    if let Some(stale) = some_of(tests, is_stale) {
        listener.warn(&format!("the profile is stale for {stale}, since the code has changed: {}", refreshing(tests)));
    }
    let newest = tests.iter().map(|test| test.header.rules_version).max();
    if let Some(tests) = some_of(tests, |test| Some(test.header.rules_version) != newest) {
        listener.warn(&format!("older counting rules were used for {tests}: record again for counts that compare"));
    }
}

fn is_stale(test: &StoredTest) -> bool {
    matches!(test.state, State::Stale(_))
}

/// What to do about stale tests. No run refreshes one that was deleted.
fn refreshing(tests: &[StoredTest]) -> String {
    let is_file = |test: &StoredTest| Path::new(&test.header.name).is_file();
    let has_files = tests.iter().any(is_file);
    let stale = || tests.iter().filter(|test| is_stale(test));
    let gone = stale().find(|test| has_files && !is_file(test));
    let Some(example) = gone.or(stale().next()).map(|test| &test.header) else { return String::new() };
    let forget = format!("`difa-profile forget {}`", difa_model::shell_word(&one_line(&example.name)));
    // `--resume` skips items and commands, not the tests of a build.
    let run = if gone.is_some() || example.name.contains('#') { "run" } else { "run --resume" };
    format!("drop a test that no longer exists with {forget}, and record any other again with `difa-profile {run}`")
}

/// Such as "3 tests (`a` and others)".
fn some_of(tests: &[StoredTest], is_meant: impl Fn(&StoredTest) -> bool) -> Option<String> {
    let mut meant = tests.iter().filter(|test| is_meant(test));
    let first = one_line(&meant.next()?.header.name);
    Some(match meant.count() {
        0 => format!("1 test (`{first}`)"),
        others => format!("{} tests (`{first}` and others)", others + 1),
    })
}
