//! The evidence of a group of failing tests, statement by statement.

use crate::locate::evidence::{Evidence, Finding};
use crate::locate::signals::{Signal, Signals};
use rustc_hash::FxHashMap;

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
