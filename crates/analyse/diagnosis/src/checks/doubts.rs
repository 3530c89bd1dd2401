//! Statements that are in no assertion's slice, and could still fail the test if they were wrong.
//!
//! A slice says what led to what did happen. A test also relies on what did not: a listener that was not called, a task
//! that did not run again, an object that was not null.

use crate::checks::callees::{Role, coordinates_threads, only_reports, role_of, split};
use crate::checks::checker::Checks;
use crate::checks::omissions::{Omission, Omissions};
use crate::checks::run::Run;
use difa_model::{Act, DependenceKind};
use rustc_hash::FxHashSet;

/// By statement.
pub(crate) fn doubts(run: &Run, checks: &Checks) -> Vec<bool> {
    let omissions = Omissions::new(run);
    // A mere early return says too little: counting it hid only right flags.
    let omitted = omissions.of_untried_ways(&checks.checked).into_iter().filter(|it| it.1 != Omission::Return);
    // The last test of a loop's condition leads to nothing, and so is in no slice.
    let decisions = run.statements().filter(|&it| checks.checked[it as usize] && run.acts(it).contains(&Act::Decides));
    let ends = omitted.map(|(decision, _)| decision).chain(decisions).chain(calls_between_threads(run));
    let ends = ends.chain(calls_of_verified_methods(run, &checks.verifications));

    let untried = Vec::from_iter(omissions.untried_calls());
    // A verification also says which calls a mock did not get.
    let is_of_mock =
        |callee: &&str| matches!(role_of(callee), Role::Unknown | Role::Outside) || coordinates_threads(callee);
    let verified =
        untried.iter().filter(|(_, callees)| !checks.verifications.is_empty() && callees.iter().any(is_of_mock));
    let mut doubts = run.union(ends.chain(verified.map(|(decision, _)| *decision)).flat_map(|it| run.slices_at(it)));

    // Code that never ran may well throw if it does.
    let risky = untried.iter().filter(|(_, callees)| !callees.iter().all(|callee| only_reports(callee)));
    risky.map(|(decision, _)| *decision).chain(givers_of_objects(run)).for_each(|it| doubts[it as usize] = true);
    let relevant = omissions.relevant_slice(&checks.checked, None).members;
    doubts.into_iter().zip(relevant).map(|(is_doubted, is_relevant)| is_doubted || is_relevant).collect()
}

/// Locking, waking, cancelling and shutting down decide what other threads do, and when.
fn calls_between_threads<'r>(run: &'r Run) -> impl Iterator<Item = u32> + 'r {
    let coordinates: Vec<_> = run.names.callees.iter().map(|callee| coordinates_threads(callee)).collect();
    run.profile.untraced_calls.iter().filter(move |call| coordinates[call.callee as usize]).map(|call| call.statement)
}

/// A mock keeps a history of its calls unless a model says that they write nothing, or it is a spy that runs traced
/// code. There the calls are known by the method's name and descriptor.
fn calls_of_verified_methods(run: &Run, verifications: &[u32]) -> Vec<u32> {
    if verifications.is_empty() {
        return Vec::new();
    }
    fn signature(callee: &str) -> &str {
        &callee[split(callee).0.len()..]
    }
    let follows_verification = run.slices_holding(|statement| verifications.contains(&statement));
    let verifies =
        |&it: &u32| !run.is_program(it) && run.slices_at(it).any(|slice| follows_verification[slice as usize]);
    let verified: FxHashSet<_> =
        run.statements().filter(verifies).flat_map(|it| run.callees(it)).map(signature).collect();
    let untraced: FxHashSet<_> =
        run.profile.untraced_calls.iter().map(|it| (it.statement, &*run.names.callees[it.callee as usize])).collect();
    let is_verified = |statement: u32, callee: &str| {
        let has_history = !callee.starts_with("java.") && untraced.contains(&(statement, callee));
        verified.contains(signature(callee)) && split(callee).1 != "<init>" && !has_history
    };
    run.statements().filter(|&it| run.is_program(it) && run.callees(it).any(|callee| is_verified(it, callee))).collect()
}

/// The statements that store or return an object that another goes on to use. Without them it would be null.
fn givers_of_objects<'r>(run: &'r Run) -> impl Iterator<Item = u32> + 'r {
    let needs_object = |user: u32| run.callees(user).next().is_none() || !run.callees(user).all(only_reports);
    let needs_object: Vec<_> = run.statements().map(needs_object).collect();
    let uses =
        run.profile.dependences.iter().filter(|it| matches!(it.kind, DependenceKind::Data | DependenceKind::Return));
    let used: FxHashSet<_> = uses.filter(|it| needs_object[it.to as usize]).map(|it| it.from).collect();
    used.into_iter().filter(|&statement| gives_object(run, statement))
}

fn gives_object(run: &Run, statement: u32) -> bool {
    let is_object = |descriptor: &str| descriptor.rsplit(')').next().is_some_and(|it| it.starts_with(['L', '[']));
    let method = run.method_of(statement);
    run.acts(statement).iter().any(|act| match *act {
        Act::WritesField(field) => {
            run.declaration(run.field(run.class_of(method), field)).is_none_or(|field| is_object(&field.descriptor))
        }
        // An outline does not have the types of locals.
        Act::WritesLocal(_) => run.callees(statement).last().is_some_and(|it| is_object(it) || split(it).1 == "<init>"),
        Act::Returns { has_value: true } => is_object(&run.names.methods[method as usize].signature),
        _ => false,
    })
}
