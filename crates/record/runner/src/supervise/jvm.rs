//! One JVM under a command, and what it has said of its tests.

use crate::report::{JvmReports, Recorded};
use difa_model::Outcome;
use difa_protocol::{Notice, Order, Sender};
use std::time::Instant;

#[derive(Default)]
pub struct Jvm {
    pub pid: u32,
    /// As in the headers of the tests that it saves.
    pub id: u64,
    pub class_matched: bool,
    /// Tests begin in it, or could, so it is not itself one.
    pub is_shared: bool,
    pub has_begun_test: bool,
    /// Its work counts for tests that run elsewhere.
    pub is_helper: bool,
    pub(super) has_exited_between_tests: bool,
    /// The name that it has if it is a test.
    pub name: Option<String>,
    /// Those of which the store has not heard yet.
    pub open_tests: Vec<OpenTest>,
    pub wants_item: bool,
    /// The outcome of its last item, and whether it is fit for another.
    pub done_item: Option<(Outcome, bool)>,
    /// `None` once it is dead.
    pub(super) orders: Option<Sender<Order>>,
    pub(super) owes_reply: bool,
}

pub struct OpenTest {
    pub name: String,
    pub began: Instant,
    pub has_ended: bool,
}

impl Jvm {
    pub fn is_alive(&self) -> bool {
        self.orders.is_some()
    }

    /// Of a dead JVM: whether it may have had more tests to run.
    pub fn was_cut_short(&self) -> bool {
        !self.has_exited_between_tests && !self.is_helper
    }

    pub fn order(&mut self, order: &Order) {
        // If it has just died, the end of its connection is about to say so.
        self.orders.as_mut().map(|orders| orders.send(order));
    }

    pub(super) fn hear(&mut self, notice: Notice, reports: &mut JvmReports) {
        match notice {
            Notice::Question(_) | Notice::Choice(_) => unreachable!("these go elsewhere"),
            Notice::Ready { .. } | Notice::Listens | Notice::WindowSaved { .. } => {}
            Notice::Present => self.owes_reply = false,
            Notice::ClassMatched => (self.class_matched, reports.class_matched) = (true, true),
            Notice::NotATest => self.become_shared(),
            Notice::TestSaved { name, outcome, incomplete } => {
                reports.costs.extend(self.close(&name).map(|test| (name.clone(), test.began.elapsed())));
                reports.saved.push(Recorded { name, outcome, incomplete });
            }
            Notice::TestSkipped { name, is_stored } => {
                self.close(&name);
                reports.already_stored.extend(is_stored.then_some(name));
            }
            Notice::TestUnsaved { name, cause } => {
                self.close(&name);
                reports.failures.push(cause);
                reports.unprofiled.insert(name, "it could not be saved, so the store has what it had".to_owned());
            }
            Notice::Untraced(method) => reports.untraced.push(method),
            Notice::Unattributed { methods } => reports.unattributed += methods,
            Notice::ArchiveFlag(flag) => reports.archive_flags.push(flag),
            Notice::Failure(message) => reports.failures.push(message),
            Notice::ItemDone { outcome, is_jvm_fit } => self.done_item = Some((outcome, is_jvm_fit)),
        }
    }

    pub(super) fn begin_test(&mut self, name: String) {
        self.has_begun_test = true;
        self.become_shared();
        self.open(name);
    }

    pub(super) fn become_shared(&mut self) {
        if !std::mem::replace(&mut self.is_shared, true) {
            self.name = None;
            self.open_tests.clear();
        }
    }

    pub(super) fn open(&mut self, name: String) {
        self.open_tests.push(OpenTest { name, began: Instant::now(), has_ended: false });
    }

    /// Of two that have this name, it is the one that has ended.
    fn close(&mut self, name: &str) -> Option<OpenTest> {
        let named = self.open_tests.iter().enumerate().filter(|(_, test)| test.name == name);
        let (position, _) = named.min_by_key(|(_, test)| !test.has_ended)?;
        Some(self.open_tests.remove(position))
    }
}
