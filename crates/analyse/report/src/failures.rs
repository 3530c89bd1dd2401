//! What `locate` says of the failing tests, for the page.

use crate::contents::{Failure, Place, Step, Suspect};
use crate::program::Files;
use anyhow::Result;
use difa_diagnosis::locate::{Cause, Located, Ranking, Runners, Site, Verdicts, failure_of, locate};
use difa_model::{DependenceKind, ProfileType};
use difa_selection::explanation::Reach;
use difa_selection::suite::Suite;
use difa_sources::java_signature;
use std::collections::HashSet;

/// As `locate` prints by default.
const SUSPECTS: usize = 10;
const MAX_MESSAGE_CHARS: usize = 600;

/// With a note for the head of the view. The files of the suspects and their chains are added to `files`.
pub fn failures(suite: &Suite, reach: &Reach, files: &mut Files) -> Result<(Vec<Failure>, String)> {
    let verdicts = Verdicts::stored(&suite.tests);
    let runners = Runners::among(suite, &verdicts);
    let mut located = locate(&suite.store, verdicts, Ranking::Evidence, SUSPECTS)?;
    runners.recount(&mut located, reach);
    let Located { causes, notes, .. } = located;
    let about = match causes.is_empty() {
        true => "No test has failed.",
        false => {
            "Failing tests by cause, each with the lines most likely at fault, as `difa-profile locate` ranks them."
        }
    };
    let note = notes.iter().fold(about.to_owned(), |text, note| format!("{text} Note: {note}."));
    Ok((causes.into_iter().map(|cause| failure(cause, suite, files)).collect(), note))
}

/// The failing tests that `locate` leaves out, as it does when there are very many.
pub fn unranked(suite: &Suite, ranked: &[Failure]) -> Result<Vec<(usize, Option<String>)>> {
    let ranked: HashSet<_> = ranked.iter().flat_map(|cause| &cause.tests).map(|&(test, _)| test).collect();
    let headers = suite.tests.iter().map(|test| &test.header).enumerate();
    let left_out = headers.filter(|(test, header)| header.outcome.is_failure() && !ranked.contains(test));
    left_out.map(|(test, header)| Ok((test, failure_of(&suite.store, header)?.as_ref().map(message)))).collect()
}

fn message(failure: &difa_model::Failure) -> String {
    failure.message.chars().take(MAX_MESSAGE_CHARS).collect()
}

fn failure(cause: Cause, suite: &Suite, files: &mut Files) -> Failure {
    let is_imported = suite.types.contains(ProfileType::Imported);
    let mut place = |site: &Site| Place {
        file: files.number(&site.file),
        line: site.line,
        method: method_of(&site.statement).filter(|_| !is_imported).unwrap_or_else(|| site.statement.clone()),
    };
    let suspect = |suspect: &difa_diagnosis::locate::Suspect| Suspect {
        place: place(&suspect.site),
        reason: suspect.reason.clone(),
        chain: suspect.chain.iter().map(|(site, kind)| Step { place: place(site), how: how(*kind) }).collect(),
    };
    let test = |(name, failure): &(String, Option<difa_model::Failure>)| {
        Some((suite.find(name)?, failure.as_ref().map(message)))
    };
    Failure {
        tests: cause.tests.iter().filter_map(test).collect(),
        suspects: cause.suspects.iter().map(suspect).collect(),
    }
}

fn method_of(statement: &str) -> Option<String> {
    let dot = statement[..statement.find('(')?].rfind('.')?;
    Some(java_signature(&statement[..dot], &statement[dot + 1..]))
}

/// What the line before does for this one.
fn how(kind: DependenceKind) -> &'static str {
    match kind {
        DependenceKind::Data => "gives a value to",
        DependenceKind::Control => "decides on",
        DependenceKind::Call => "calls",
        DependenceKind::Return => "returns to",
    }
}
