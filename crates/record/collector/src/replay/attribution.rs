//! Which of several running tests a thread works for, when it began none itself.

use crate::decode::classes::MethodKind;
use crate::decode::program::{Meaning, Program};
use crate::replay::running_test::Test;
use crate::replay::thread::Thread;
use difa_trace::{Model, event};

/// Decides for a thread whose stack is empty and whose next events are `words`. Returns 0 if it cannot be known.
pub fn attribute(program: &mut Program, tests: &[Test], thread: &Thread, words: &[u32]) -> u32 {
    let Some(position) = words.iter().position(|&word| word & event::OPERAND == 0) else { return thread.test };
    if words[position] == event::SWITCH_THREAD {
        return thread.test;
    }
    let entry = program.event(words[position]);
    if entry.meaning != Meaning::Enter {
        return thread.test;
    }
    let method = &program.methods[entry.method as usize];
    let this = words[..position].last().or(thread.operands.last()).filter(|_| method.reports_this);
    attribute_task(program, tests, thread, entry.method, this.copied())
}

/// A task belongs to the one test that made it. Failing that, a thread belongs to the test in which it was made, unless
/// that test is not among those that could have made the task.
pub fn attribute_task(program: &Program, tests: &[Test], thread: &Thread, method: u32, this: Option<u32>) -> u32 {
    let (class, signature) = (program.class_of(method), &program.info(method).signature);
    let makes_lambda =
        |model: &Model| matches!(model, Model::Lambda(body) | Model::MethodReference(body) if body == signature);
    let run_methods = || class.plans.iter().zip(&class.methods).filter_map(|(plan, index)| Some((plan, (*index)?)));
    let mut makers: Vec<_> =
        run_methods().filter(|(plan, _)| plan.calls.iter().any(|call| makes_lambda(&call.model))).collect();
    if makers.is_empty() {
        makers.extend(
            run_methods().filter(|&(_, index)| program.methods[index as usize].kind == MethodKind::Constructor),
        );
    }
    let mut candidates: Vec<_> =
        tests.iter().filter(|test| makers.iter().any(|&(_, maker)| test.tally.has_entered(maker))).collect();
    let knows_this = |test: &&Test| this.is_some_and(|this| test.heap.knows(this));
    if candidates.iter().any(knows_this) {
        candidates.retain(knows_this);
    }
    let is_inherited = |test: &Test| test.id == thread.inherited_test;
    match candidates[..] {
        [only] => only.id,
        [] if tests.iter().any(is_inherited) => thread.inherited_test,
        _ if candidates.iter().copied().any(is_inherited) => thread.inherited_test,
        _ => 0,
    }
}
