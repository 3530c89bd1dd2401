//! The JVMs under one command: what each has said, and the answers to its questions.

use crate::report::{JvmReports, Recorded};
use crate::supervise::chooser::Chooser;
use crate::supervise::connections::{Connections, Event};
use crate::supervise::interrupt::Interrupt;
use difa_model::Outcome;
use difa_protocol::{Answer, ChoiceNotice, Notice, Order, Question, Sender};
use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

/// A JVM that is suspended cannot answer.
const ROLL_CALL_LIMIT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Jvm {
    pub pid: u32,
    /// As in the headers of the tests that it saves.
    pub id: u64,
    pub class_matched: bool,
    /// Tests begin in it, or could, so it is not itself one.
    pub is_shared: bool,
    pub has_begun_test: bool,
    has_exited_between_tests: bool,
    /// The name that it has if it is a test.
    pub name: Option<String>,
    /// Those of which the store has not heard yet.
    pub open_tests: Vec<OpenTest>,
    pub wants_item: bool,
    /// The outcome of its last item, and whether it is fit for another.
    pub done_item: Option<(Outcome, bool)>,
    /// `None` once it is dead.
    orders: Option<Sender<Order>>,
    owes_reply: bool,
}

pub struct OpenTest {
    pub name: String,
    pub began: Instant,
    pub has_ended: bool,
}

pub struct Jvms<'a> {
    pub all: Vec<Jvm>,
    /// The command's own process group, if it has one.
    pub group: Option<u32>,
    pub chooser: Option<&'a mut (dyn Chooser + 'static)>,
    connections: Connections,
    interrupt: &'a Interrupt,
    claimed_names: HashSet<String>,
    reports: JvmReports,
}

impl<'a> Jvms<'a> {
    pub fn listen(interrupt: &'a Interrupt) -> std::io::Result<Self> {
        let (connections, reports) = (Connections::open()?, JvmReports::default());
        let (all, claimed_names) = Default::default();
        Ok(Self { all, group: None, chooser: None, connections, interrupt, claimed_names, reports })
    }

    pub fn address(&self) -> &Path {
        self.connections.address()
    }

    pub fn alive(&mut self) -> impl Iterator<Item = &mut Jvm> {
        self.all.iter_mut().filter(|jvm| jvm.is_alive())
    }

    /// Deals with the next thing that happens, if it does within `patience`.
    pub fn handle_next_event(&mut self, patience: Duration) {
        match self.connections.next_event(patience) {
            Some(Event::Opened(orders)) => self.all.push(Jvm { orders: Some(orders), ..Jvm::default() }),
            Some(Event::Said(number, Notice::Question(question))) => self.answer(number, question),
            Some(Event::Said(number, Notice::Choice(notice))) => self.tell_chooser(number, notice),
            Some(Event::Said(number, notice)) => {
                match (&notice, &mut self.chooser) {
                    (Notice::TestBegan { name }, Some(chooser)) => chooser.test_began(number, name),
                    (Notice::TestSaved { outcome, .. }, Some(chooser)) if outcome.is_failure() => {
                        chooser.test_failed(number)
                    }
                    _ => {}
                }
                self.all[number].hear(notice, &mut self.reports)
            }
            Some(Event::Closed(number)) => {
                self.all[number].orders = None;
                self.chooser.iter_mut().for_each(|chooser| chooser.jvm_ended(number));
            }
            Some(Event::Failed(error)) => self.reports.failures.push(format!("cannot listen to the JVMs: {error}")),
            None => {}
        }
    }

    /// Afterwards each JVM is known to be alive, or all that it said has been heard.
    pub fn call_roll(&mut self) {
        for jvm in self.alive() {
            jvm.owes_reply = true;
            jvm.order(&Order::RollCall);
        }
        let deadline = Instant::now() + ROLL_CALL_LIMIT;
        while self.alive().any(|jvm| jvm.owes_reply)
            && let Some(patience) = deadline.checked_duration_since(Instant::now())
        {
            self.handle_next_event(patience);
        }
    }

    pub fn take_reports(&mut self) -> JvmReports {
        std::mem::take(&mut self.reports)
    }

    fn tell_chooser(&mut self, number: usize, notice: ChoiceNotice) {
        let Some(chooser) = &mut self.chooser else { return };
        let is_in_test = |pid| self.all.iter().any(|jvm| jvm.pid == pid && jvm.is_shared && !jvm.open_tests.is_empty());
        match notice {
            // A test has started this JVM, so the tests in it are a part of that one.
            ChoiceNotice::Introduction(jvm) if jvm.parent.is_some_and(is_in_test) => {}
            notice => chooser.hear(number, notice),
        }
    }

    fn answer(&mut self, number: usize, question: Question) {
        let jvm = &mut self.all[number];
        let was_interrupted = Answer::WasInterrupted(self.interrupt.signal().is_some());
        let answer = match question {
            Question::Hello { pid, jvm: id } => {
                (jvm.pid, jvm.id) = (pid, id);
                self.reports.jvms += 1;
                Answer::Welcome { group: self.group }
            }
            Question::ClaimName(wanted) => {
                let mut names = std::iter::once(wanted.clone()).chain((2u64..).map(|n| format!("{wanted} ({n})")));
                let name = names.find(|name| self.claimed_names.insert(name.clone())).expect("numbers do not end");
                if !jvm.is_shared {
                    jvm.open(name.clone());
                    jvm.name = Some(name.clone());
                }
                Answer::Name(name)
            }
            Question::TestEnded(name) => {
                self.chooser.iter_mut().for_each(|chooser| chooser.test_ended(number, &name));
                let ended = jvm.open_tests.iter_mut().find(|test| test.name == name && !test.has_ended);
                ended.into_iter().for_each(|test| test.has_ended = true);
                was_interrupted
            }
            Question::Exiting => {
                self.chooser.iter_mut().for_each(|chooser| chooser.jvm_exits(number));
                jvm.has_exited_between_tests = !jvm.is_shared || jvm.open_tests.iter().all(|test| test.has_ended);
                jvm.open_tests.iter_mut().for_each(|test| test.has_ended = true);
                was_interrupted
            }
            Question::NextItem => return jvm.wants_item = true,
            Question::Choice(question) => {
                self.chooser.as_mut().map_or(Answer::Verdict(true), |chooser| chooser.answer(number, question))
            }
        };
        jvm.order(&Order::Answer(answer));
    }
}

impl Jvm {
    pub fn is_alive(&self) -> bool {
        self.orders.is_some()
    }

    /// Of a dead JVM: whether it may have had more tests to run.
    pub fn was_cut_short(&self) -> bool {
        !self.has_exited_between_tests
    }

    pub fn order(&mut self, order: &Order) {
        // If it has just died, the end of its connection is about to say so.
        self.orders.as_mut().map(|orders| orders.send(order));
    }

    fn hear(&mut self, notice: Notice, reports: &mut JvmReports) {
        match notice {
            Notice::Question(_) | Notice::Choice(_) => unreachable!("these go elsewhere"),
            Notice::Present => self.owes_reply = false,
            Notice::ClassMatched => (self.class_matched, reports.class_matched) = (true, true),
            Notice::NotATest => self.become_shared(),
            Notice::TestBegan { name } => {
                self.has_begun_test = true;
                self.become_shared();
                self.open(name);
            }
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

    fn become_shared(&mut self) {
        if !std::mem::replace(&mut self.is_shared, true) {
            self.name = None;
            self.open_tests.clear();
        }
    }

    fn open(&mut self, name: String) {
        self.open_tests.push(OpenTest { name, began: Instant::now(), has_ended: false });
    }

    /// Of two that have this name, it is the one that has ended.
    fn close(&mut self, name: &str) -> Option<OpenTest> {
        let named = self.open_tests.iter().enumerate().filter(|(_, test)| test.name == name);
        let (position, _) = named.min_by_key(|(_, test)| !test.has_ended)?;
        Some(self.open_tests.remove(position))
    }
}
