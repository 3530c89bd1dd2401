//! What `affected --explain` prints.

use anyhow::Result;
use difa_gate::Journal;
use difa_impact::{Difference, Due, Present, explain};
use difa_model::{TestHeader, one_line};
use difa_store::{Store, StoredTest};
use std::io::Write;
use std::time::SystemTime;

/// `tests` are the stored ones, as `due` numbers them, and then the new ones.
pub fn print(store: &Store, mut tests: Vec<StoredTest>, due: &Due, present: &Present, typed: &str) -> Result<()> {
    let removed: Vec<_> = due.removed.iter().map(|&test| tests[test].header.name.clone()).collect();
    tests.sort_by(|a, b| a.header.name.cmp(&b.header.name));
    let test = &tests[difa_exchange::test_among(typed, store, &tests)?].header;
    let (mut out, name) = (std::io::stdout().lock(), one_line(&test.name));
    let reason = due.tests.iter().find(|it| it.name == test.name);
    if reason.is_some_and(|it| it.known.is_none()) {
        return Ok(writeln!(out, "{name} is due: it is new.")?);
    }
    let Some(explanation) = explain(store, test, present)?.filter(|_| !removed.contains(&test.name)) else {
        return Ok(writeln!(out, "{name} is in the store, but not in this build.")?);
    };
    match reason {
        Some(it) => writeln!(out, "{name} is due. The reason: {}.", one_line(&it.reason))?,
        None => writeln!(out, "{name} is skipped.")?,
    }
    writeln!(out, "{}", recording(store, test, explanation.jdk))?;
    writeln!(
        out,
        "{}",
        if explanation.differences.is_empty() {
            "No class and no file that its JVM used has changed since."
        } else {
            "Since then:"
        }
    )?;
    for Difference { what, why_not } in &explanation.differences {
        writeln!(out, "  {}", one_line(what))?;
        if reason.is_none() {
            writeln!(out, "    That cannot reach it: {}.", one_line(why_not))?;
        }
    }
    if reason.is_none() {
        writeln!(out, "The gate also compares the test JVM's options, properties and environment.")?;
    }
    Ok(())
}

fn recording(store: &Store, test: &TestHeader, jdk: Option<String>) -> String {
    let time = humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + test.recorded_at);
    let journal = Journal::load(store).unwrap_or_default();
    let commit = journal.commit_of(test).map(|commit| format!(", in a checkout of {commit}")).unwrap_or_default();
    let jdk = jdk.map(|jdk| format!(", on the JDK {jdk}")).unwrap_or_default();
    one_line(&format!("It was recorded at {time}{commit}{jdk}, with the outcome {}.", test.outcome.name()))
}
