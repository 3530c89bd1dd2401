//! What kind of statement it is, and in what kind of method.

use super::finding::{Finding, by_method, log_of_count};
use crate::checks::Run;
use crate::locate::signals::Signal;
use difa_model::{Act, Place};
use rustc_hash::FxHashSet;

pub fn measure(findings: &mut [Finding], run: &Run) {
    let depths = call_depths(run);
    for (method, findings) in by_method(findings) {
        let signature = &run.names.methods[method as usize].signature;
        let blocks = run.class_of(method).info.method(signature).into_iter().flat_map(|info| &info.blocks);
        let (lines, run_lines) =
            (blocks.flat_map(|block| &block.lines).collect::<FxHashSet<_>>().len(), findings.len());
        for (position, Finding { candidate, number, signals, .. }) in findings.iter_mut().enumerate() {
            let acts = run.acts_of(candidate.statement);
            let count = |is_meant: fn(&Act) -> bool| acts.iter().filter(|act| is_meant(act)).count();
            signals.set(Signal::CalledByTest, depths[method as usize] == Some(1));
            signals.set(Signal::CallDepth, log_of_count(depths[method as usize].unwrap_or(0)));
            signals.set(Signal::Decides, candidate.decides);
            signals.set(Signal::ReturnsValue, acts.contains(&Act::Returns { has_value: true }));
            signals.set(Signal::Throws, acts.contains(&Act::Throws));
            signals.set(Signal::Calls, count(|act| matches!(act, Act::Calls(_))) > 0);
            signals
                .set(Signal::CallsLibrary, number.is_some_and(|it| run.callees(it).any(|it| it.starts_with("java."))));
            signals.set(Signal::WritesField, count(|act| matches!(act, Act::WritesField(_))) > 0);
            signals.set(Signal::WritesLocal, count(|act| matches!(act, Act::WritesLocal(_))) > 0);
            signals.set(Signal::Computes, log_of_count(count(|act| *act == Act::Computes)));
            signals.set(Signal::Constants, log_of_count(count(|act| *act == Act::Makes)));
            signals.set(Signal::Size, log_of_count(acts.len()));
            signals.set(Signal::Idle, acts == [Act::Returns { has_value: false }]);
            signals.set(Signal::InConstructor, signature.starts_with("<init>"));
            signals.set(Signal::FirstInMethod, position == 0);
            signals.set(Signal::MethodSize, log_of_count(lines));
            signals.set(Signal::MethodRunSize, log_of_count(run_lines));
        }
    }
}

/// By method: the fewest calls from test code.
fn call_depths(run: &Run) -> Vec<Option<usize>> {
    let methods = difa_model::numbers(&run.names.methods);
    let mut depths: Vec<_> = methods.map(|method| run.names.class_of(method).is_test_code.then_some(0)).collect();
    let into_entries =
        run.profile.dependences.iter().filter(|it| run.names.statements[it.to as usize].place == Place::Entry);
    let mut calls: Vec<_> =
        into_entries.map(|it| (run.method_of(it.from) as usize, run.method_of(it.to) as usize)).collect();
    for depth in 0.. {
        let reached: Vec<_> = calls.extract_if(.., |call| depths[call.0] == Some(depth)).collect();
        if reached.is_empty() {
            break;
        }
        reached.into_iter().for_each(|(_, callee)| depths[callee] = depths[callee].or(Some(depth + 1)));
    }
    depths
}
