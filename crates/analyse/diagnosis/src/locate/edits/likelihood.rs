//! How likely each edit is to have broken a group of tests.
//!
//! A score is a log of odds, as in `signals`, whose fitted weights it uses where they apply. The others were set by
//! judgement; `scripts/studies/guilty_edit.py` measures the result.

use super::edit::{Edit, Kind};
use super::reach::Reach;
use super::search::Edits;
use crate::locate::evidence::Evidence;
use crate::locate::joined::Joined;
use crate::locate::signals::{SIGNALS, Signal, likelihoods};
use crate::locate::trace::is_on_stack;
use difa_model::{Failure, Place, counted};

/// What the course of the failing run says of a line. Coverage is counted here for all kinds of edit alike.
const OF_THE_RUN: [&str; 8] = ["branches", "def-use", "flows", "slice", "distance", "exception", "omissions", "order"];
/// For the log of the share of all failing tests that reach the edit, as one regression is likelier than several.
const EXPLAINS_OTHER_CAUSES: f64 = 1.5;
const NAMED_BY_FAILURE: f64 = 4.0;
const ON_STACK_IN_SETUP: f64 = 4.0;
/// A test that is edited and then fails has more often found a fault than been given one.
const IN_TEST_CODE: f64 = -3.0;
/// The score of "none of the edits", and the least share of the scores that stays for lines that nobody has edited.
const NO_EDIT: f64 = -9.0;
const LEAST_FOR_UNEDITED: f64 = 0.05;

pub struct LikelyEdit<'e> {
    pub edit: &'e Edit,
    /// What is left of 1 by all of them is for the lines that were not edited.
    pub share: f64,
    /// Its place among the joined statements, if it is a line that the tests ran.
    pub joined: Option<usize>,
    /// What it is and whether the failure names it; and which tests met it.
    pub reasons: [String; 2],
}

/// The edits that the group came near, likeliest first.
pub fn likely_edits<'e>(edits: &'e Edits, group: &[&Evidence], joined: &[Joined]) -> Vec<LikelyEdit<'e>> {
    if edits.all.is_empty() {
        return Vec::new();
    }
    let of_the_run = |it: &Joined| it.signals.score_of(&OF_THE_RUN);
    let usual = joined.iter().map(of_the_run).sum::<f64>() / joined.len().max(1) as f64;
    let weight = |signal: Signal| f64::from(SIGNALS[signal as usize].2);
    let (mut likely, mut scores) = (Vec::new(), Vec::new());
    for (at, edit) in edits.all.iter().enumerate() {
        let reaches: Vec<_> = group.iter().map(|it| edits.reaches[&it.header.name][at]).collect();
        let closest = reaches.iter().copied().max().unwrap_or(Reach::None);
        let failures = || group.iter().filter_map(|it| it.failure.as_ref());
        let is_thrown_there =
            |failure| edit.lines.iter().any(|line| is_on_stack(failure, &edit.class, &line.method, line.number));
        let ran = (0..joined.len()).filter(|&it| is_at(&joined[it], edit));
        let ran = ran.max_by(|&a, &b| of_the_run(&joined[a]).total_cmp(&of_the_run(&joined[b])));
        let is_on_stack = ran.is_none() && failures().any(is_thrown_there);
        let is_named = failures().any(|failure| edit.words.iter().any(|word| names(failure, word)));
        if closest == Reach::None && !is_on_stack {
            continue;
        }
        let of_line = ran.map_or(0.0, |it| of_the_run(&joined[it]) - usual);
        // A failure that points to the edit shows that it was reached, however.
        let least = if is_on_stack || is_named { 0.5 } else { 0.0 };
        scores.push(
            weight(Signal::FailingShare) * share(reaches.iter().copied()).max(least).ln()
                + EXPLAINS_OTHER_CAUSES * share(edits.reaches.values().map(|it| it[at])).max(least).ln()
                - weight(Signal::Rarity) * edits.passing[at].ln_1p()
                // What is gone is in no slice.
                + if edit.kind == Kind::RemovedLines { of_line.max(0.0) } else { of_line }
                + if is_named { NAMED_BY_FAILURE } else { 0.0 }
                + if is_on_stack { ON_STACK_IN_SETUP } else { 0.0 }
                + if edit.is_test_code { IN_TEST_CODE } else { 0.0 },
        );
        let signs =
            [(true, change(edit)), (is_named, "the failure mentions it"), (is_on_stack, "on the exception's stack")];
        let signs = Vec::from_iter(signs.iter().filter(|it| it.0).map(|it| it.1)).join("; ");
        let reasons = [signs, meeting(edit, closest, &reaches)];
        likely.push(LikelyEdit { edit, share: 0.0, joined: ran.filter(|_| edit.site.line.is_some()), reasons });
    }
    let shares = likelihoods(scores.into_iter().chain([NO_EDIT]).collect::<Vec<_>>().into_iter());
    likely.iter_mut().zip(shares).for_each(|(it, share)| it.share = share * (1.0 - LEAST_FOR_UNEDITED));
    likely.sort_by(|a, b| b.share.total_cmp(&a.share));
    likely
}

fn share(reaches: impl ExactSizeIterator<Item = Reach>) -> f64 {
    let (count, mut chances) = (reaches.len(), Vec::from_iter(reaches));
    // In one order, so that the sum is always the same.
    chances.sort_unstable();
    chances.into_iter().map(Reach::chance_if_failed).sum::<f64>() / count as f64
}

fn is_at(Joined { evidence, finding, .. }: &Joined, edit: &Edit) -> bool {
    let (names, statement) = (&evidence.names, finding.candidate.statement);
    edit.lines.iter().any(|line| {
        statement.place == Place::Line(line.number)
            && names.class_of(statement.method).checksum == line.class
            && names.methods[statement.method as usize].signature == line.method
    })
}

/// As a whole word, in the message of the exception or of a cause.
fn names(failure: &Failure, word: &str) -> bool {
    let causes = failure.trace.lines().filter(|line| !line.starts_with('\t'));
    causes.chain([&*failure.message]).any(|text| {
        let is_whole = |(at, _)| {
            let (before, after): (&str, &str) = (&text[..at], &text[at + word.len()..]);
            !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
        };
        text.match_indices(word).any(is_whole)
    })
}

fn change(edit: &Edit) -> &'static str {
    match edit.kind {
        Kind::Line | Kind::File => "changed since the test last passed",
        Kind::RemovedLines => "code beside it was removed since the test last passed",
        Kind::Declaration(_) => "its declaration changed since the test last passed",
    }
}

fn meeting(edit: &Edit, closest: Reach, reaches: &[Reach]) -> String {
    let verb = match edit.kind {
        Kind::File => "read",
        Kind::Declaration(_) => "used",
        Kind::Line | Kind::RemovedLines => "run",
    };
    let count = reaches.iter().filter(|&&it| it == closest).count();
    let tests = format!("{count} of {}", counted(reaches.len(), "failing test"));
    match closest {
        Reach::Direct => format!("{verb} by {tests}"),
        Reach::InSetup => format!("{verb} in the set-up of {tests}"),
        Reach::BesideIt => format!("its class, but not the method, was used by {tests}"),
        Reach::Unseen | Reach::None => {
            "no failing test was seen to use it, though a framework or a cache may have".into()
        }
    }
}
