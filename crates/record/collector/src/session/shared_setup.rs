//! Set-up that happens inside a test, although other tests rely on it too.

use super::{Collector, SharedSetup};
use crate::ids::Ids;
use difa_model::SetupKind;
use std::time::Duration;

impl Collector {
    pub(super) fn begin_shared_setup(&mut self, number: u32, scope: String, at: Duration) {
        self.become_shared();
        let is_nested = self.shared_setups.iter().any(|setup| setup.thread == number);
        let thread = self.threads.entry(number).or_default();
        // A test with a time limit runs on a thread that did not begin it.
        let only_test = self.running.first().filter(|_| !self.have_tests_overlapped && !thread.runs_framework);
        let id = thread.own_tests.last().copied().or(only_test.map(|test| test.id)).filter(|_| !is_nested);
        let outer_scope = thread.scope.replace(self.program.symbols.texts.number(&scope));
        if let Some(test) = self.running.iter_mut().find(|test| Some(test.id) == id) {
            test.identity.set("setups", &scope);
        }
        self.shared_setups.push(SharedSetup { thread: number, test: id.unwrap_or(0), outer_scope, began_at: at });
        self.note_running_tests();
    }

    pub(super) fn end_shared_setup(&mut self, thread: u32, at: Duration) {
        let Some(position) = self.shared_setups.iter().rposition(|setup| setup.thread == thread) else { return };
        let setup = self.shared_setups.remove(position);
        self.threads.entry(thread).or_default().scope = setup.outer_scope;
        if let Some(test) = self.running.iter_mut().find(|test| test.id == setup.test) {
            test.began_at = test.began_at.saturating_add(at.saturating_sub(setup.began_at));
        }
        self.note_running_tests();
    }

    /// Notes all that a running test has run as set-up, for the scope of the thread that began it.
    pub(super) fn count_as_setup(&mut self, id: u32) {
        let Some(test) = self.running.iter().find(|test| test.id == id) else { return };
        let scope = self.threads.values().find(|thread| thread.own_tests.contains(&id)).and_then(|thread| thread.scope);
        for method in (0..self.program.methods.next_id()).filter(|&method| test.tally.has_entered(method)) {
            self.setup.add((SetupKind::BetweenTests, scope), method);
        }
    }

    pub(super) fn note_running_tests(&mut self) {
        let stands_still = |id| self.shared_setups.iter().any(|setup| setup.test == id);
        self.setup.has_running_tests = self.running.iter().any(|test| !stands_still(test.id));
    }
}
