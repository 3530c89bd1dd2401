//! Finds one test's assertions, and the statements in their slices.

use crate::checks::callees::{Role, is_named_by, role_of, split};
use crate::checks::code::Code;
use crate::checks::run::Run;
use crate::checks::sight::Exits;
use difa_model::{HandoverKind, TestHeader};
use difa_store::Store;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Serves any number of tests and threads.
pub struct Checker<'s> {
    pub code: Code<'s>,
    /// Each with whether it has matched.
    patterns: Vec<(String, AtomicBool)>,
}

pub struct Checks {
    /// The statements that assert or expect an exception; for a test that is a run of the program, its output.
    pub assertions: Vec<u32>,
    /// By statement: it is in the slice of one of those.
    pub checked: Vec<bool>,
    /// By statement: its effect left traced code, and may have reached an assertion unseen.
    pub out_of_sight: Vec<bool>,
    /// The assertions that verify a mock.
    pub(crate) verifications: Vec<u32>,
}

impl<'s> Checker<'s> {
    /// `assertions` are patterns for further methods that assert.
    pub fn new(store: &'s Store, assertions: &[String]) -> Self {
        let plain = |it: &String| it.trim().trim_end_matches("()").replace("::", ".").replace(['#', '/'], ".");
        let patterns = assertions.iter().map(|pattern| (plain(pattern), AtomicBool::new(false))).collect();
        Self { code: Code::new(store), patterns }
    }

    /// Those that have named no method of the tests so far.
    pub fn unmatched_patterns(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().filter(|(_, has_matched)| !has_matched.load(Relaxed)).map(|(pattern, _)| &**pattern)
    }

    /// The profile must have been read with `slicep`. `None` if it has no slices, or is of an earlier release.
    pub fn checks(&self, header: &TestHeader, run: &Run) -> Option<Checks> {
        let (names, handovers) = (run.names, &run.profile.course.as_ref()?.handovers);
        let is_whole_run = header.identity.class.is_none() && !names.classes.iter().any(|class| class.is_test_code);
        let roles: Vec<_> = names.callees.iter().map(|callee| self.role(callee)).collect();
        let exits = Exits::find(run, &roles, is_whole_run);

        let mut asserts: Vec<_> = run.statements().map(|it| is_guard(run, it) || self.is_users_own(run, it)).collect();
        let mut verifications = Vec::new();
        for call in &run.profile.untraced_calls {
            let role = roles[call.callee as usize];
            asserts[call.statement as usize] |=
                matches!(role, Role::Assertion | Role::ReflectiveAssertion | Role::Verification);
            verifications.extend((role == Role::Verification).then_some(call.statement));
        }
        exits.outputs.iter().for_each(|&statement| asserts[statement as usize] = true);
        let mut slices: Vec<_> =
            run.statements().filter(|&it| asserts[it as usize]).flat_map(|it| run.slices_at(it)).collect();
        let mut assertions: Vec<_> = run.statements().filter(|&it| asserts[it as usize]).collect();
        for handover in handovers {
            let is_checked = match handover.kind {
                HandoverKind::Caught | HandoverKind::Uncaught => is_whole_run || !run.is_program(handover.at),
                HandoverKind::Callback => asserts[handover.at as usize],
                HandoverKind::Returned => false,
            };
            if is_checked {
                slices.push(handover.slice);
                assertions.push(handover.at);
            }
        }
        assertions.sort_unstable();
        assertions.dedup();
        Some(Checks { assertions, checked: run.union(slices), out_of_sight: exits.out_of_sight(run), verifications })
    }

    fn role(&self, callee: &str) -> Role {
        if self.is_named(split(callee)) { Role::Assertion } else { role_of(callee) }
    }

    fn is_named(&self, (class, method): (&str, &str)) -> bool {
        let matching = self.patterns.iter().filter(|(pattern, _)| is_named_by(pattern, class, method));
        matching.inspect(|(_, has_matched)| has_matched.store(true, Relaxed)).count() > 0
    }

    /// Whether a statement calls, or lies in, a traced method that a pattern names.
    fn is_users_own(&self, run: &Run, statement: u32) -> bool {
        let own = || run.names.method(run.method_of(statement));
        !self.patterns.is_empty()
            && (self.is_named(split(&own())) || run.callees(statement).any(|callee| self.is_named(split(callee))))
    }
}

/// In the program, only `assert` counts.
fn is_guard(run: &Run, statement: u32) -> bool {
    let (method, place) = (run.method_of(statement), run.names.statements[statement as usize].place);
    let Some(guards) = run.code_of(method).map(|code| &code.guards) else { return false };
    if run.is_program(statement) {
        guards.of_failures.contains(&place)
            && run.class_of(method).fields.iter().any(|it| it.1 == "$assertionsDisabled")
    } else {
        guards.of_failures.contains(&place) || guards.of_throws.contains(&place)
    }
}
