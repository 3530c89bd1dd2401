//! What `locate` says of the failing tests, for the page.

use crate::contents::{Failure, Place, Step, Suspect};
use crate::program::Files;
use anyhow::Result;
use difa_locate::{Cause, Located, Ranking, Site, Verdicts, locate};
use difa_model::{DependenceKind, ProfileType};
use difa_query::java_signature;
use difa_suite::Suite;

/// As `locate` prints by default.
const SUSPECTS: usize = 10;
const MAX_MESSAGE_CHARS: usize = 600;

/// With a note for the head of the view. The files of the suspects and their chains are added to `files`.
pub fn failures(suite: &Suite, files: &mut Files) -> Result<(Vec<Failure>, String)> {
    let Located { causes, notes } = locate(&suite.store, Verdicts::stored(&suite.tests), Ranking::Evidence, SUSPECTS)?;
    let about = match causes.is_empty() {
        true => "No test has failed.",
        false => {
            "Failing tests by cause, each with the lines most likely at fault, as `difa-profile locate` ranks them."
        }
    };
    let note = notes.iter().fold(about.to_owned(), |text, note| format!("{text} Note: {note}."));
    Ok((causes.into_iter().map(|cause| failure(cause, suite, files)).collect(), note))
}

fn failure(cause: Cause, suite: &Suite, files: &mut Files) -> Failure {
    let is_imported = suite.types.contains(ProfileType::Imported);
    let mut place = |site: &Site| Place {
        file: files.number(&site.file),
        line: site.line,
        method: method_of(&site.statement).filter(|_| !is_imported).unwrap_or_else(|| site.statement.clone()),
    };
    let suspect = |suspect: &difa_locate::Suspect| Suspect {
        place: place(&suspect.site),
        reason: suspect.reason.clone(),
        chain: suspect.chain.iter().map(|(site, kind)| Step { place: place(site), how: how(*kind) }).collect(),
    };
    let test = |(name, failure): &(String, Option<difa_model::Failure>)| {
        Some((suite.find(name)?, failure.as_ref().map(|it| it.message.chars().take(MAX_MESSAGE_CHARS).collect())))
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
