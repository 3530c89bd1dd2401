//! The JVMs under one command, and the answers to their questions.

use crate::helping::driver::Driver;
use crate::helping::roles::{DRIVER, Roles};
use crate::helping::setting::Setting;
use crate::report::{JvmReports, Recorded};
use crate::supervise::chooser::Chooser;
use crate::supervise::connections::{Connections, Event};
use crate::supervise::interrupt::Interrupt;
use crate::supervise::jvm::Jvm;
use crate::supervise::marking::{self, Marked};
use difa_model::Outcome;
use difa_protocol::{AgentOptions, Answer, ChoiceNotice, Ending, FileTimes, Notice, Order, Question, Welcome};
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// A JVM that is suspended cannot answer.
const ROLL_CALL_LIMIT: Duration = Duration::from_secs(5);
const WINDOW_LIMIT: Duration = Duration::from_secs(120);
const DRIVER_DIED: &str = "the command ended before the test did";

pub struct Jvms<'a> {
    /// By connection. Those of a driver's marks have no process id.
    pub all: Vec<Jvm>,
    /// The command's own process group, if it has one.
    pub group: Option<u32>,
    pub chooser: Option<&'a mut (dyn Chooser + 'static)>,
    pub roles: Roles<'a>,
    connections: Connections,
    interrupt: &'a Interrupt,
    claimed_names: HashSet<String>,
    reports: JvmReports,
    /// The questions whose answers wait for the helpers, each with since when.
    held: Vec<(usize, Held, Instant)>,
}

enum Held {
    Done,
    TestEnded(String),
    DriversTestEnded(String, Option<Outcome>),
}

impl<'a> Jvms<'a> {
    /// `options` lack only the address. `item_times` are given if the command runs items.
    pub fn listen(
        interrupt: &'a Interrupt,
        setting: &'a Setting,
        options: AgentOptions,
        (item_times, driver): (Option<FileTimes>, Driver),
    ) -> std::io::Result<Self> {
        let connections = Connections::open()?;
        let options = AgentOptions { channel: Some(connections.address().to_owned()), ..options };
        let (roles, (all, claimed_names, reports, held)) =
            (Roles::new(setting, options, item_times, driver), Default::default());
        Ok(Self { all, group: None, chooser: None, roles, connections, interrupt, claimed_names, reports, held })
    }

    pub fn alive(&mut self) -> impl Iterator<Item = &mut Jvm> {
        self.all.iter_mut().filter(|jvm| jvm.is_alive())
    }

    /// Deals with the next thing that happens, if it does within `patience`.
    pub fn handle_next_event(&mut self, patience: Duration) {
        let handled = match self.connections.next_event(patience) {
            Some(Event::Opened(orders)) => {
                self.all.push(Jvm { orders: Some(orders), ..Jvm::default() });
                Ok(())
            }
            Some(Event::Said(number, notice)) => self.hear(number, notice),
            Some(Event::Closed(number)) => {
                self.all[number].orders = None;
                self.all[number].is_helper = self.roles.is_helper(number);
                self.chooser.iter_mut().for_each(|chooser| chooser.jvm_ended(number));
                self.roles.note_end(number)
            }
            Some(Event::Failed(error)) => Err(anyhow::anyhow!("cannot listen to the JVMs: {error}")),
            None => Ok(()),
        };
        self.note_failure(handled);
        self.roles.setting.scripts.catch_up();
        self.keep_helpers_in_step();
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

    /// For the command's end. The driver's tests that are still running get `outcome`, if there is one.
    pub fn finish(&mut self, outcome: Option<Outcome>) {
        for name in self.roles.driver.running_tests() {
            let saved = outcome.map_or(Ok(()), |outcome| self.save_drivers_test(name, outcome, Some(DRIVER_DIED)));
            self.note_failure(saved);
        }
        self.chooser.iter_mut().for_each(|chooser| chooser.jvm_ended(DRIVER));
        let finished = self.roles.finish();
        self.note_failure(finished);
    }

    pub fn take_reports(&mut self) -> JvmReports {
        std::mem::take(&mut self.reports)
    }

    fn note_failure(&mut self, result: anyhow::Result<()>) {
        self.reports.failures.extend(result.err().map(|error| format!("{error:#}")));
    }

    fn hear(&mut self, number: usize, mut notice: Notice) -> anyhow::Result<()> {
        let mut result = Ok(());
        match &mut notice {
            Notice::Question(question) => return self.answer(number, question.clone()),
            Notice::Choice(notice) => {
                self.tell_chooser(number, notice.clone());
                return Ok(());
            }
            Notice::Ready { class_path } => self.roles.note_ready(number, class_path.take()),
            Notice::ClassMatched => self.roles.note_traced(number),
            Notice::Listens => self.roles.note_listening(number),
            Notice::WindowSaved { is_whole, is_last } => self.roles.note_saved_window(number, *is_whole, *is_last),
            Notice::TestSaved { name, outcome, incomplete } => {
                // An item's other JVMs may be yet to come.
                if self.all[number].is_shared {
                    result = self.roles.add_parts(name, incomplete);
                }
                self.chooser.iter_mut().filter(|_| outcome.is_failure()).for_each(|it| it.test_failed(number));
            }
            Notice::TestSkipped { name, .. } | Notice::TestUnsaved { name, .. } => {
                result = self.roles.note_skipped(name)
            }
            _ => {}
        }
        self.all[number].hear(notice, &mut self.reports);
        result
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

    fn answer(&mut self, number: usize, question: Question) -> anyhow::Result<()> {
        let jvm = &mut self.all[number];
        let mut hold = |held| self.held.push((number, held, Instant::now()));
        let answer = match question {
            Question::Hello(hello) => {
                (jvm.pid, jvm.id) = (hello.pid, hello.jvm);
                self.reports.jvms += 1;
                let origin = self.roles.welcome(number, hello);
                Answer::Welcome(Welcome { group: self.group, is_for_item: self.roles.is_for_items(), origin })
            }
            Question::ClaimName(wanted) => Answer::Name(self.claim_name(number, wanted)),
            Question::TestBegins { name, setups } => {
                self.chooser.iter_mut().for_each(|chooser| chooser.test_began(number, &name));
                jvm.begin_test(name.clone());
                hold(Held::Done);
                return self.roles.begin_test(number, name, setups);
            }
            Question::SetupChanges { setups } => {
                hold(Held::Done);
                self.roles.set_setups(number, setups);
                return Ok(());
            }
            Question::TestEnded { name, setups } => {
                self.chooser.iter_mut().for_each(|chooser| chooser.test_ended(number, &name));
                let ended = jvm.open_tests.iter_mut().find(|test| test.name == name && !test.has_ended);
                ended.into_iter().for_each(|test| test.has_ended = true);
                hold(Held::TestEnded(name.clone()));
                return self.roles.end_test(number, &name, setups);
            }
            Question::Exiting => {
                self.chooser.iter_mut().for_each(|chooser| chooser.jvm_exits(number));
                jvm.has_exited_between_tests = !jvm.is_shared || jvm.open_tests.iter().all(|test| test.has_ended);
                jvm.open_tests.iter_mut().for_each(|test| test.has_ended = true);
                let served = self.roles.note_exit(number);
                served.iter().for_each(|_| jvm.become_shared());
                Answer::Ended(Ending { is_interrupted: self.interrupt.signal().is_some(), has_parts: false, served })
            }
            Question::NextItem => {
                jvm.wants_item = true;
                return Ok(());
            }
            Question::Choice(question) => {
                self.chooser.as_mut().map_or(Answer::Verdict(true), |chooser| chooser.answer(number, question))
            }
            Question::StartProcess(start) => Answer::Process(self.roles.start_process(number, start)),
            Question::Mark(mark) => match marking::take(mark, &mut self.roles, self.chooser.as_deref_mut()) {
                Marked::Answered(answer) => answer,
                Marked::Began(result) => {
                    hold(Held::Done);
                    return result;
                }
                Marked::Ended(name, outcome, result) => {
                    hold(Held::DriversTestEnded(name, outcome));
                    return result;
                }
            },
        };
        self.all[number].order(&Order::Answer(answer));
        Ok(())
    }

    fn claim_name(&mut self, number: usize, wanted: String) -> String {
        if self.roles.is_helper(number) || self.claimed_names.contains(&wanted) && self.roles.adopt_for_item(number) {
            return wanted;
        }
        let mut names = std::iter::once(wanted.clone()).chain((2u64..).map(|n| format!("{wanted} ({n})")));
        let name = names.find(|name| self.claimed_names.insert(name.clone())).expect("numbers do not end");
        let jvm = &mut self.all[number];
        if !jvm.is_shared {
            jvm.open(name.clone());
            jvm.name = Some(name.clone());
        }
        name
    }

    /// No test goes on until every helper knows what its work counts for.
    fn keep_helpers_in_step(&mut self) {
        for (helper, change) in self.roles.take_changes() {
            self.all[helper].become_shared();
            self.all[helper].order(&Order::ChangeWindow(change));
        }
        let Some(&(.., since)) = self.held.first() else { return };
        if since.elapsed() > WINDOW_LIMIT {
            self.roles.behind().into_iter().for_each(|helper| self.roles.give_up_on(helper));
        }
        for (number, held, _) in
            if self.roles.behind().is_empty() { std::mem::take(&mut self.held) } else { Vec::new() }
        {
            let is_interrupted = self.interrupt.signal().is_some();
            let answer = match held {
                Held::Done => Answer::Done,
                Held::TestEnded(name) => {
                    Answer::Ended(Ending { is_interrupted, has_parts: self.roles.has_parts(&name), served: None })
                }
                Held::DriversTestEnded(name, outcome) => {
                    let saved = match outcome.filter(|_| !is_interrupted) {
                        Some(outcome) => self.save_drivers_test(name, outcome, None),
                        None => self.roles.end_drivers_test(&name).and_then(|_| self.roles.note_skipped(&name)),
                    };
                    self.note_failure(saved);
                    Answer::Done
                }
            };
            self.all[number].order(&Order::Answer(answer));
        }
    }

    fn save_drivers_test(&mut self, name: String, outcome: Outcome, incomplete: Option<&str>) -> anyhow::Result<()> {
        let incomplete = self.roles.save_drivers_test(&name, outcome, incomplete)?;
        self.reports.saved.push(Recorded { name, outcome, incomplete });
        Ok(())
    }
}
