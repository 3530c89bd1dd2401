//! Deals one JVM's messages out to its threads and tests.

mod counts;
mod lifecycle;
mod shared_setup;
#[cfg(test)]
mod tests;

use crate::counting::counters;
use crate::decode::analyses::MemoPolicy;
use crate::decode::program::Program;
use crate::replay::attribution;
use crate::replay::events::ThreadReplay;
use crate::replay::running_test::Test;
use crate::replay::setup::SetupLog;
use crate::replay::thread::Thread;
use difa_model::{
    Checksum, ClassInfo, Failure, Outcome, Outline, Profile, ProfileTypes, Served, Setup, TestHeader, UntracedMethod,
};
use difa_trace::{Message, Session, event};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use std::time::Duration;

/// What there is to save, in the order in which to save it.
pub enum Output {
    Class(Arc<ClassInfo>),
    Outline(Checksum, Outline),
    Setup(Vec<Setup>),
    Test(Box<TestHeader>, Box<Profile>),
    /// The outcome of a test that has already been given out.
    Outcome(String, Outcome),
    /// Why a test that has already been given out failed.
    Failure(String, Failure),
    /// The name of a test that began and is not to be recorded.
    Skipped(String),
    /// A helper's work in one window. The header has no name.
    Window {
        served: Served,
        ends_start_up: bool,
        header: Box<TestHeader>,
        profile: Box<Profile>,
    },
}

/// The test that is the whole process, or a helper's present window. The agent numbers the others from 1.
const PROCESS_TEST: u32 = u32::MAX;

/// Far more than the threads' buffers can hold back.
const IDS_NOT_YET_REPORTED: u64 = 1 << 24;

/// What the caller knows of the memory that counts against the limit, in bytes.
#[derive(Clone, Copy, Default)]
pub struct MemoryUse {
    /// To be added to the collector's estimate for its tests.
    pub beside_tests: usize,
    /// All that was asked of the allocator, which leaves out its overhead.
    pub allocated: usize,
}

/// Set-up that is under way inside a test, such as the start of a Spring context.
struct SharedSetup {
    thread: u32,
    /// The test that stands still meanwhile, or 0.
    test: u32,
    outer_scope: Option<u32>,
    began_at: Duration,
}

pub struct Collector {
    session: Session,
    types: ProfileTypes,
    memory_limit: usize,
    pub memory_use: MemoryUse,
    program: Program,
    threads: FxHashMap<u32, Thread>,
    current_thread: u32,
    switches: u32,
    words: u64,
    running: Vec<Test>,
    /// Takes the events that count for no test.
    no_test: Test,
    is_shared: bool,
    have_tests_overlapped: bool,
    setup: SetupLog,
    shared_setups: Vec<SharedSetup>,
    untraced: Vec<UntracedMethod>,
    classes_in_output: FxHashSet<u32>,
    spare_id_tables: Vec<Vec<u32>>,
    /// The process's test, once it has ended and until its exit status is known.
    awaiting_status: Option<String>,
    output: Vec<Output>,
}

impl Collector {
    /// The session's probes must report enough for `types`.
    pub fn new(session: Session, types: ProfileTypes, memory_limit: usize) -> Self {
        let process_test =
            (!session.is_shared).then(|| Test::new(PROCESS_TEST, String::new(), Duration::ZERO, Vec::new()));
        Self {
            program: Program::new(counters::analyses_for(types, session.detail)),
            session,
            types,
            memory_limit,
            memory_use: MemoryUse::default(),
            threads: FxHashMap::default(),
            current_thread: 0,
            switches: 0,
            words: 0,
            is_shared: process_test.is_none(),
            running: process_test.into_iter().collect(),
            no_test: Test::new(0, String::new(), Duration::ZERO, Vec::new()),
            have_tests_overlapped: false,
            setup: SetupLog::default(),
            shared_setups: Vec::new(),
            untraced: Vec::new(),
            classes_in_output: FxHashSet::default(),
            spare_id_tables: Vec::new(),
            awaiting_status: None,
            output: Vec::new(),
        }
    }

    pub fn set_memo_policy(&mut self, policy: MemoPolicy) {
        self.program.memo_policy = policy;
    }

    pub fn accept(&mut self, message: Message) {
        match message {
            Message::Events(words) => self.replay(&words),
            Message::Counts(counts) => self.add_counts(counts),
            Message::Loader { id, parent } => self.program.hierarchy.add_loader(id, parent),
            Message::Shape(shape) => self.program.hierarchy.add_class(shape),
            Message::Class { loader, first_id, is_test_code, plan } => {
                self.program.add_class(loader, first_id, is_test_code, *plan)
            }
            Message::Untraced(method) => self.untraced.push(method),
            Message::ProcessNamed(name) => {
                if let Some(process) = self.running.iter_mut().find(|test| test.id == PROCESS_TEST) {
                    process.name = name;
                }
            }
            Message::Dead(ids) => {
                self.program.reflection.drop_dead(&ids);
                self.running.iter_mut().for_each(|test| test.drop_dead(&ids))
            }
            Message::ThreadStarted { thread, inherited_test } => {
                self.threads.entry(thread).or_default().inherited_test = inherited_test
            }
            Message::ThreadEnded { thread } => drop(self.threads.remove(&thread)),
            Message::Scope { thread, scope } => {
                self.become_shared();
                let thread = self.threads.entry(thread).or_default();
                (thread.scope, thread.runs_framework) = (Some(self.program.symbols.texts.number(&scope)), true);
            }
            Message::TestBegan { thread, test, name, at } => self.begin_test(thread, test, name, at),
            Message::TestProperty { test, key, value } => {
                if let Some(test) = self.running.iter_mut().find(|running| running.id == test) {
                    test.identity.set(&key, &value);
                }
            }
            Message::TestEnded { test, outcome, at } => self.end_test(test, outcome, at),
            Message::TestIncomplete { test, reason } => {
                self.running.iter_mut().filter(|it| it.id == test).for_each(|test| test.mark_incomplete(&reason))
            }
            Message::TestWasSetup { test } => self.count_as_setup(test),
            Message::EndedTestFailed { name } => self.output.push(Output::Outcome(name, Outcome::Fail)),
            Message::FailureDescribed { name, message, trace } => {
                self.output.push(Output::Failure(name, Failure { message, trace }))
            }
            Message::SetupBegan { thread, scope, at } => self.begin_shared_setup(thread, scope, at),
            Message::SetupEnded { thread, at } => self.end_shared_setup(thread, at),
            Message::Fault(reason) => self.running.iter_mut().for_each(|test| test.mark_incomplete(&reason)),
            Message::WindowEnded { served, ends_start_up, at } => self.end_window(served, ends_start_up, at),
            Message::Exit { at } => self.exit(at),
            // These change stored tests, which is the replayer's job.
            Message::TestCorrected { .. } | Message::TestWithoutRows { .. } => {}
            Message::Status(status) => {
                let outcome = Outcome::of_status(status);
                self.output.extend(self.awaiting_status.take().map(|name| Output::Outcome(name, outcome)));
            }
        }
    }

    pub fn take_output(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.output)
    }

    /// The names of the tests that have begun and not ended.
    pub fn running_tests(&self) -> impl Iterator<Item = &str> {
        self.running.iter().map(|test| test.name.as_str()).filter(|name| !name.is_empty())
    }

    /// Goes on after a panic in [`Self::accept`], which may have left any running test and any stack in any state.
    pub fn recover(&mut self, reason: &str) {
        for test in &mut self.running {
            test.mark_incomplete(reason);
            test.stop(self.threads.values_mut());
        }
        for thread in self.threads.values_mut() {
            thread.operands.clear();
            thread.frames.iter_mut().for_each(|frame| frame.first_operand = 0);
        }
    }

    fn replay(&mut self, mut words: &[u32]) {
        // Ids are dealt out from the lowest, and each one costs an event.
        self.words += words.len() as u64;
        for test in self.running.iter_mut().chain([&mut self.no_test]) {
            test.heap.id_limit = self.words + IDS_NOT_YET_REPORTED;
        }
        while !words.is_empty() {
            if words[0] == event::SWITCH_THREAD {
                self.switch_thread(words.get(1).copied().unwrap_or(0));
                words = words.get(2..).unwrap_or_default();
            } else {
                self.choose_test(self.current_thread, |program, tests, thread| {
                    if thread.frames.is_empty() {
                        attribution::attribute(program, tests, thread, words)
                    } else {
                        thread.test
                    }
                });
                let mut replay = self.thread_replay(self.current_thread);
                words = &words[replay.replay(words)..];
                if replay.test.heap.cell_bytes > replay.test.heap.cell_allowance {
                    self.limit_memory();
                }
            }
        }
        self.limit_memory();
    }

    fn thread_replay(&mut self, thread: u32) -> ThreadReplay<'_> {
        let thread = self.threads.entry(thread).or_default();
        let test = self.running.iter_mut().find(|test| test.id == thread.test).unwrap_or(&mut self.no_test);
        ThreadReplay {
            program: &mut self.program,
            thread,
            test,
            setup: &mut self.setup,
            is_shared: self.is_shared,
            switches: self.switches,
        }
    }

    fn switch_thread(&mut self, next: u32) {
        let left = std::mem::replace(&mut self.current_thread, next);
        if left != next {
            self.switches = self.switches.wrapping_add(1);
            if self.program.analyses.histories() && self.threads.contains_key(&left) {
                self.thread_replay(left).executor().publish_pending_call();
            }
        }
    }

    /// Says which test the thread's next work counts for. `among_several` decides where only the work itself can tell.
    fn choose_test(&mut self, number: u32, among_several: impl FnOnce(&mut Program, &[Test], &Thread) -> u32) {
        let thread = self.threads.entry(number).or_default();
        let test = match thread.own_tests.last() {
            Some(&own) => own,
            None if thread.scope.is_some() && (self.have_tests_overlapped || thread.runs_framework) => 0,
            None if !self.have_tests_overlapped => self.running.first().map_or(0, |only| only.id),
            None => among_several(&mut self.program, &self.running, thread),
        };
        let is_setup = self.shared_setups.iter().any(|setup| setup.thread == number || setup.test == test);
        thread.switch_to_test(if is_setup { 0 } else { test });
    }

    fn limit_memory(&mut self) {
        self.no_test.heap.cell_allowance = usize::MAX;
        for test in &mut self.running {
            test.heap.cell_allowance = test.heap.cell_bytes + self.memory_limit / 32;
            test.limit_memo(self.memory_limit, self.threads.values_mut());
            if test.is_due_for_compaction(self.memory_limit) {
                test.compact(self.threads.values());
                self.memory_use.allocated = 0;
            }
        }
        let estimate = self.memory_use.beside_tests + self.running.iter().map(Test::bytes).sum::<usize>();
        // The measurement is out of date once this has freed anything.
        if estimate.max(std::mem::take(&mut self.memory_use.allocated)) > self.memory_limit
            && let Some(largest) =
                self.running.iter_mut().filter(|test| !test.is_stopped).max_by_key(|test| test.bytes())
        {
            let mebibytes = self.memory_limit >> 20;
            largest.incomplete =
                Some(format!("collection stopped at the memory limit of {mebibytes} MiB: raise it with --memory"));
            largest.stop(self.threads.values_mut());
        }
    }
}
