//! Where a statement stands to the failure: on its stack, in its slice, or deciding against a way into the slice.

use super::finding::{Finding, by_method, log_of_count};
use crate::checks::{Checks, Omission, Omissions, Run};
use crate::locate::signals::Signal;
use crate::locate::symptom::{Kind, Symptom, Way};
use crate::locate::trace::Frame;

pub fn measure_stack(findings: &mut [Finding], run: &Run, frames: &[Frame]) {
    let frames: Vec<_> = frames.iter().filter(|frame| !run.names.class_of(frame.methods[0]).is_test_code).collect();
    let nearness = |depth: Option<usize>| depth.map_or(0.0, |depth| 1.0 / (1 + depth) as f32);
    for (_, findings) in by_method(findings) {
        let depths: Vec<_> =
            findings.iter().map(|it| frames.iter().position(|frame| frame.is_at(it.candidate.statement))).collect();
        for (finding, &depth) in findings.iter_mut().zip(&depths) {
            finding.signals.set(Signal::OnStack, depth.is_some());
            finding.signals.set(Signal::StackNearness, nearness(depth));
            finding.signals.set(Signal::MethodStackNearness, nearness(depths.iter().flatten().copied().min()));
        }
    }
}

pub fn measure_slice(findings: &mut [Finding], run: &Run, symptom: &Symptom, checks: &Checks) {
    let omissions = Omissions::new(run);
    let mut omitted = omissions.of_untried_ways(&symptom.slice);
    let relevant = omissions.relevant_slice(&symptom.slice, Some((symptom.time, u32::MAX)));
    let nearness = |way: Option<Way>| way.map_or(0.0, |way| 1.0 / (1.0 + way.steps as f32).sqrt());
    for (_, findings) in by_method(findings) {
        let is_method_in_slice = findings.iter().filter_map(|it| it.number).any(|it| symptom.slice[it as usize]);
        for Finding { number, signals, omission, .. } in findings {
            signals.set(Signal::MethodInSlice, is_method_in_slice);
            let Some(statement) = *number else { continue };
            let at = statement as usize;
            // What left our sight may have come back, so its absence from the slice says nothing.
            signals.set(Signal::InSlice, symptom.slice[at] || checks.out_of_sight[at]);
            signals.set(Signal::CarriesValue, symptom.value_ways[at].is_some());
            signals.set(Signal::Nearness, nearness(symptom.ways[at]));
            signals.set(Signal::LogSteps, symptom.ways[at].map_or(0.0, |way| log_of_count(way.steps as usize)));
            signals.set(Signal::ValueNearness, nearness(symptom.value_ways[at]));
            if symptom.kind == Kind::Exception {
                signals.set(Signal::ExceptionNearness, nearness(symptom.ways[at]));
            }
            signals.set(Signal::OnlyRelevant, relevant.members[at] && !symptom.slice[at]);
            signals.set(Signal::Threw, symptom.origin == Some(statement));
            *omission = omitted.remove(&statement).filter(|_| !symptom.slice[at]);
            match omission {
                Some(Omission::Write(_)) => signals.set(Signal::OmitsWrite, true),
                Some(Omission::Use(_)) => signals.set(Signal::OmitsUse, true),
                Some(Omission::Throw) => signals.set(Signal::OmitsThrow, true),
                Some(Omission::Return) => signals.set(Signal::OmitsReturn, true),
                None => {}
            }
        }
    }
}
