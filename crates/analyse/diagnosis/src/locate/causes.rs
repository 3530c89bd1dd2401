//! Sorts failing tests by their likely cause.

use crate::locate::edits::{Edits, likely_edits, shared_setups};
use crate::locate::evidence::Evidence;
use crate::locate::features::Key;
use crate::locate::joined::join;
use crate::locate::signals::likelihoods;
use crate::locate::symptom::Kind;
use crate::locate::trace::{root_cause, thrower};
use rustc_hash::FxHashMap;

/// Two failures are taken to have one cause if their likelihoods overlap this much, where 1 is equality.
const SAME_CAUSE: f64 = 0.3;

/// The largest group first. Groups that suspect the same edit most are one.
pub fn by_cause<'e, 't>(evidence: &'e [Evidence<'t>], edits: &Edits) -> Vec<Vec<&'e Evidence<'t>>> {
    let mut groups: Vec<(Option<_>, Vec<_>)> = Vec::new();
    for group in by_symptom(evidence) {
        let likeliest = likely_edits(edits, &group, &join(&group)).first().map(|it| &it.edit.site);
        match groups.iter_mut().find(|it| likeliest.is_some() && it.0 == likeliest) {
            Some((_, same)) => same.extend(group),
            None => groups.push((likeliest, group)),
        }
    }
    let mut groups: Vec<_> = groups.into_iter().map(|(_, group)| group).collect();
    // A test that was only refused a failed set-up says nothing of why.
    groups.iter_mut().for_each(|group| group.sort_by_key(|it| first_in_setup(it, evidence).is_some()));
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

fn by_symptom<'e, 't>(evidence: &'e [Evidence<'t>]) -> Vec<Vec<&'e Evidence<'t>>> {
    let outside: Vec<_> = evidence.iter().map(|it| cause_outside(first_in_setup(it, evidence).unwrap_or(it))).collect();
    let roots: Vec<FxHashMap<Key, f64>> = evidence.iter().map(root_likelihoods).collect();
    let overlap = |a: usize, b: usize| {
        let has_same_origin = origin(&evidence[a]).is_some_and(|it| Some(it) == origin(&evidence[b]));
        if has_same_origin || outside[a].is_some() && outside[a] == outside[b] {
            1.0
        } else {
            roots[a].iter().filter_map(|(key, root)| Some(root * roots[b].get(key)?)).sum()
        }
    };
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for test in 0..evidence.len() {
        let mean =
            |group: &Vec<usize>| group.iter().map(|&other| overlap(test, other)).sum::<f64>() / group.len() as f64;
        let best = groups.iter().map(mean).zip(0_usize..).max_by(|a, b| a.0.total_cmp(&b.0));
        match best.filter(|&(overlap, _)| overlap >= SAME_CAUSE) {
            Some((_, group)) => groups[group].push(test),
            None => groups.push(vec![test]),
        }
    }
    groups.into_iter().map(|group| group.into_iter().map(|test| &evidence[test]).collect()).collect()
}

/// For a test that ran none of the program, the message of its deepest exception.
fn cause_outside<'e>(evidence: &'e Evidence) -> Option<&'e str> {
    let failure = evidence.failure.as_ref().filter(|_| evidence.findings.is_empty())?;
    Some(root_cause(failure).unwrap_or(&failure.message))
}

/// A shared set-up that has failed is not tried again: later tests get a bare exception from the same place. For such a
/// test, this is the one in which the set-up failed.
fn first_in_setup<'e, 't>(later: &Evidence, all: &'e [Evidence<'t>]) -> Option<&'e Evidence<'t>> {
    let refusal = later.failure.as_ref().filter(|it| later.findings.is_empty() && root_cause(it).is_none())?;
    all.iter().find(|first| {
        first.failure.as_ref().is_some_and(|it| root_cause(it).is_some() && thrower(it) == thrower(refusal))
            && first.header.jvm == later.header.jvm
            && shared_setups(first.header).any(|setup| shared_setups(later.header).any(|it| it == setup))
    })
}

/// The sum of the products of these is Bhattacharyya's coefficient.
fn root_likelihoods(evidence: &Evidence) -> FxHashMap<Key, f64> {
    let shares = likelihoods(evidence.findings.iter().map(|finding| finding.signals.score()));
    evidence.findings.iter().zip(shares).map(|(finding, share)| (finding.key, share.sqrt())).collect()
}

/// The statement of the program that threw, with the exception's message.
fn origin<'e>(evidence: &'e Evidence) -> Option<(Key, &'e str)> {
    let thrower = evidence.symptom.as_ref().filter(|it| it.kind == Kind::Exception)?.origin?;
    Some((evidence.findings.iter().find(|it| it.number == Some(thrower))?.key, &evidence.failure.as_ref()?.message))
}
