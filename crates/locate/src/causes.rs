//! Sorts failing tests by their likely cause, and joins the evidence of each group.

use crate::evidence::{Evidence, Finding};
use crate::features::Key;
use crate::signals::{Signal, Signals, likelihoods};
use crate::symptom::Kind;
use rustc_hash::FxHashMap;

/// Two failures are taken to have one cause if their likelihoods overlap this much, where 1 is equality.
const SAME_CAUSE: f64 = 0.3;

/// The largest group first.
pub fn by_cause<'e, 't>(evidence: &'e [Evidence<'t>]) -> Vec<Vec<&'e Evidence<'t>>> {
    let roots: Vec<FxHashMap<Key, f64>> = evidence.iter().map(root_likelihoods).collect();
    let overlap = |a: usize, b: usize| {
        let has_same_origin = origin(&evidence[a]).is_some_and(|it| Some(it) == origin(&evidence[b]));
        if has_same_origin {
            1.0
        } else {
            roots[a].iter().filter_map(|(key, root)| Some(root * roots[b].get(key)?)).sum()
        }
    };
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for test in 0..evidence.len() {
        let mean =
            |group: &Vec<usize>| group.iter().map(|&other| overlap(test, other)).sum::<f64>() / group.len() as f64;
        let best = groups.iter().map(mean).zip(0..).max_by(|a, b| a.0.total_cmp(&b.0));
        match best.filter(|&(overlap, _)| overlap >= SAME_CAUSE) {
            Some((_, group)) => groups[group as usize].push(test),
            None => groups.push(vec![test]),
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups.into_iter().map(|group| group.into_iter().map(|test| &evidence[test]).collect()).collect()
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

/// What a group of tests says of a statement.
pub struct Joined<'e, 't> {
    /// The mean over the tests that ran it.
    pub signals: Signals,
    pub failing: usize,
    /// The test that speaks most against it.
    pub evidence: &'e Evidence<'t>,
    pub finding: &'e Finding,
}

pub fn join<'e, 't>(group: &[&'e Evidence<'t>]) -> Vec<Joined<'e, 't>> {
    let (mut joined, mut positions) = (Vec::<Joined>::new(), FxHashMap::default());
    for (&evidence, finding) in group.iter().flat_map(|it| it.findings.iter().map(move |finding| (it, finding))) {
        let position = *positions.entry(finding.key).or_insert_with(|| {
            joined.push(Joined { signals: Signals::NONE, failing: 0, evidence, finding });
            joined.len() - 1
        });
        let all = &mut joined[position];
        all.signals.0.iter_mut().zip(finding.signals.0).for_each(|(sum, value)| *sum += value);
        all.failing += 1;
        if finding.signals.score() > all.finding.signals.score() {
            (all.evidence, all.finding) = (evidence, finding);
        }
    }
    for Joined { signals, failing, .. } in &mut joined {
        signals.0.iter_mut().for_each(|sum| *sum /= *failing as f32);
        signals.set(Signal::FailingShare, (*failing as f32 / group.len() as f32).ln());
    }
    joined
}
