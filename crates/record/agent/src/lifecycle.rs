//! Where tests and the JVM end. Nothing goes on until what has ended is in the store, so a crash cannot take it along.

use crate::inputs::Inputs;
use crate::jvm::Env;
use crate::link::Link;
use crate::pipe::{Job, Pipe};
use crate::sync::locked;
use crate::threads::Threads;
use difa_model::{AWAITS_PARTS, Outcome};
use difa_protocol::{Answer, Ending, INTERRUPTED, Notice, Question, WindowChange};
use difa_trace::Message;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

pub struct Lifecycle {
    pub started: Instant,
    threads: Arc<OnceLock<Mutex<Threads>>>,
    pipe: Arc<Pipe>,
    link: Arc<Link>,
    inputs: Arc<Inputs>,
    pub last_test: AtomicU32,
    running: Mutex<FxHashMap<u32, String>>,
    is_interrupted: AtomicBool,
    has_exited: AtomicBool,
    /// Held while a helper ends a window, which its exit does too.
    window: Mutex<()>,
}

impl Lifecycle {
    pub fn new(threads: Arc<OnceLock<Mutex<Threads>>>, pipe: Arc<Pipe>, link: Arc<Link>, inputs: Arc<Inputs>) -> Self {
        let (last_test, running, is_interrupted, has_exited, window) = Default::default();
        Self {
            started: Instant::now(),
            threads,
            pipe,
            link,
            inputs,
            last_test,
            running,
            is_interrupted,
            has_exited,
            window,
        }
    }

    /// Sends a message that comes after all that any thread has done so far.
    pub fn send_after_events(&self, env: Env, message: Message) {
        // There are none if the JVM ends because the agent could not start.
        let mut threads = self.threads.get().map(locked);
        threads.iter_mut().for_each(|threads| threads.hand_over_all(env, &self.pipe));
        self.pipe.send(message);
    }

    pub fn begin_test(&self, env: Env, thread: u32, name: String) -> u32 {
        let test = self.last_test.fetch_add(1, Ordering::Relaxed) + 1;
        locked(&self.running).insert(test, name.clone());
        self.inputs.with(|log| log.begin_test(test, &name));
        self.link.ask(Question::TestBegins { name: name.clone(), setups: self.setups() });
        self.send_after_events(env, Message::TestBegan { thread, test, name, at: self.started.elapsed() });
        test
    }

    /// Without an outcome, the test was skipped.
    pub fn end_test(&self, env: Env, test: u32, outcome: Option<Outcome>) {
        let at = self.started.elapsed();
        let Some(name) = locked(&self.running).remove(&test) else { return };
        self.inputs.with(|log| log.end_test(test, outcome.is_some()));
        let ending = self.ask_of_end(Question::TestEnded { name, setups: self.setups() });
        let outcome = outcome.map(|outcome| if ending.is_interrupted { Outcome::Unknown } else { outcome });
        self.inputs.save_reads();
        if ending.has_parts {
            self.send_after_events(env, Message::TestIncomplete { test, reason: AWAITS_PARTS.into() });
        }
        self.send_after_events(env, Message::TestEnded { test, outcome, at });
        self.pipe.wait();
        if ending.has_parts {
            // The answer also shows that `run` has added them, so that we may change the test again.
            self.tell_of_setups();
        }
    }

    /// Helpers' work counts for the set-ups that are under way.
    pub fn tell_of_setups(&self) {
        self.link.ask(Question::SetupChanges { setups: self.setups() });
    }

    fn setups(&self) -> Vec<String> {
        self.inputs.with(|log| log.running_setups())
    }

    pub fn has_begun_test(&self) -> bool {
        self.last_test.load(Ordering::Relaxed) > 0
    }

    /// `report` says what the window has left behind.
    pub fn end_window(&self, env: Env, change: WindowChange, ends_start_up: bool, report: Option<&str>) {
        let _alone = locked(&self.window);
        // `run` then waits for nothing.
        if self.has_exited.load(Ordering::SeqCst) || self.has_begun_test() {
            return;
        }
        self.inputs.end_window(&change.ended, &change.next, ends_start_up, report);
        self.send_after_events(
            env,
            Message::WindowEnded { served: change.ended, ends_start_up, at: self.started.elapsed() },
        );
        self.pipe.wait();
        self.link.send(Notice::WindowSaved { is_whole: self.inputs.is_whole(), is_last: false });
    }

    /// `env` is `None` if the JVM can no longer be called.
    pub fn exit(&self, env: Option<Env>) {
        if self.has_exited.swap(true, Ordering::SeqCst) {
            return;
        }
        let _alone = env.map(|_| locked(&self.window));
        self.inputs.save_reads();
        let at = self.started.elapsed();
        let Ending { is_interrupted, served, .. } = self.ask_of_end(Question::Exiting);
        let (is_in_order, is_helper) = (!is_interrupted && env.is_some(), served.is_some());
        served.iter().for_each(|served| self.inputs.end_last_window(served));
        let window = served.map(|served| Message::WindowEnded { served, ends_start_up: false, at });
        let last = window.into_iter().chain([Message::Exit { at }]);
        match env {
            Some(env) => last.for_each(|message| self.send_after_events(env, message)),
            None => {
                self.pipe.flush_if_free();
                let fault = Message::Fault("the JVM did not shut down in order, as when its heap is full".into());
                [fault].into_iter().chain(last).for_each(|message| self.pipe.send_ahead(Job::Accept(message)));
            }
        }
        self.pipe.wait();
        if is_helper {
            self.link.send(Notice::WindowSaved { is_whole: is_in_order && self.inputs.is_whole(), is_last: true });
        } else {
            self.inputs.finish(is_in_order && locked(&self.running).is_empty());
        }
    }

    #[cfg_attr(not(all(unix, target_env = "gnu")), expect(dead_code, reason = "only glibc tells the status"))]
    pub fn exit_with_status(&self, status: i32) {
        // With its heap full the JVM cannot start the thread that shuts it down, and sends no `VMDeath`.
        self.exit(None);
        if !self.is_interrupted.load(Ordering::SeqCst) {
            self.pipe.send_ahead(Job::Accept(Message::Status(status)));
            self.pipe.wait();
        }
    }

    /// For a panic of ours. It makes the running tests incomplete, and `run` fail.
    pub fn report_fault(&self, problem: String) {
        self.link.send(Notice::Failure(problem.clone()));
        self.pipe.send_ahead(Job::Accept(Message::Fault(problem)));
    }

    /// What ends after an interruption may have ended because of it.
    fn ask_of_end(&self, question: Question) -> Ending {
        let Some(Answer::Ended(ending)) = self.link.ask(question) else { return Ending::default() };
        if ending.is_interrupted {
            self.is_interrupted.store(true, Ordering::SeqCst);
            self.pipe.send_ahead(Job::Interrupt);
            self.pipe.send_ahead(Job::Accept(Message::Fault(INTERRUPTED.into())));
        }
        ending
    }
}
