//! Whether finding no flow in some profiles means that their tests have none.

use anyhow::{Result, bail};
use difa_model::{Outcome, RULES_VERSION, counted, one_line};
use difa_sources::recompiled;
use difa_store::{State, Store, StoreError, StoredTest};
use std::path::Path;

const RECORD_AGAIN: &str = "record again with `difa-profile run`, and `forget` any test that no longer exists";

/// Fails unless each profile is whole, and is of the code that lies around `here` now.
pub fn require_trustworthy(store: &Store, tests: &[&StoredTest], damaged: &[StoreError], here: &Path) -> Result<()> {
    if let Some(error) = damaged.first() {
        bail!("a flow cannot be ruled out, as {} cannot be read: {error}", counted(damaged.len(), "test"));
    }
    let doubts: Vec<_> = tests.iter().filter_map(|test| Some((&test.header.name, doubt(test)?))).collect();
    if let Some((name, doubt)) = doubts.first() {
        bail!("a flow cannot be ruled out for {}. For `{}`, {doubt}", counted(doubts.len(), "test"), one_line(name));
    }
    match recompiled(store, &Vec::from_iter(tests.iter().map(|test| &test.header)), here) {
        Some(recompiled) => bail!("a flow cannot be ruled out, as {recompiled}"),
        None => Ok(()),
    }
}

/// With its remedy.
fn doubt(StoredTest { header, state }: &StoredTest) -> Option<String> {
    Some(match (state, header.untraced.first()) {
        (State::Incomplete(reason), _) => format!("the profile is incomplete ({}): {RECORD_AGAIN}", one_line(reason)),
        (State::Stale(method), _) => {
            format!("the profile is stale, as {} has changed: {RECORD_AGAIN}", one_line(method))
        }
        _ if header.outcome == Outcome::Crash => {
            format!("the JVM died, so the profile is not of that run: {RECORD_AGAIN}")
        }
        _ if header.rules_version < RULES_VERSION => {
            format!("the profile was made by an earlier release, which followed fewer flows: {RECORD_AGAIN}")
        }
        (_, Some(method)) => format!(
            "{} could not be traced ({}): change it, or record with --exclude for its class if it handles no secret",
            one_line(&method.name),
            one_line(&method.reason)
        ),
        (State::Ok, None) => return None,
    })
}
