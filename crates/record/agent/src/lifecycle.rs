//! Where tests and the JVM end. Nothing goes on until what has ended is in the store, so a crash cannot take it along.

use crate::inputs::Inputs;
use crate::jvm::Env;
use crate::link::Link;
use crate::pipe::{Job, Pipe};
use crate::sync::locked;
use crate::threads::Threads;
use difa_model::Outcome;
use difa_protocol::{Answer, INTERRUPTED, Notice, Question};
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
}

impl Lifecycle {
    pub fn new(threads: Arc<OnceLock<Mutex<Threads>>>, pipe: Arc<Pipe>, link: Arc<Link>, inputs: Arc<Inputs>) -> Self {
        let (last_test, running, is_interrupted, has_exited) = Default::default();
        Self { started: Instant::now(), threads, pipe, link, inputs, last_test, running, is_interrupted, has_exited }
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
        self.link.send(Notice::TestBegan { name: name.clone() });
        self.send_after_events(env, Message::TestBegan { thread, test, name, at: self.started.elapsed() });
        test
    }

    /// Without an outcome, the test was skipped.
    pub fn end_test(&self, env: Env, test: u32, outcome: Option<Outcome>) {
        let at = self.started.elapsed();
        let Some(name) = locked(&self.running).remove(&test) else { return };
        let is_interrupted = self.was_interrupted(Question::TestEnded(name));
        let outcome = outcome.map(|outcome| if is_interrupted { Outcome::Unknown } else { outcome });
        self.inputs.with(|log| log.end_test(test, outcome.is_some()));
        self.inputs.save_reads();
        self.send_after_events(env, Message::TestEnded { test, outcome, at });
        self.pipe.wait();
    }

    /// `env` is `None` if the JVM can no longer be called.
    pub fn exit(&self, env: Option<Env>) {
        if self.has_exited.swap(true, Ordering::SeqCst) {
            return;
        }
        self.inputs.save_reads();
        let exit = Message::Exit { at: self.started.elapsed() };
        let is_in_order = !self.was_interrupted(Question::Exiting) && env.is_some();
        match env {
            Some(env) => self.send_after_events(env, exit),
            None => {
                self.pipe.flush_if_free();
                let fault = Message::Fault("the JVM did not shut down in order, as when its heap is full".into());
                [fault, exit].into_iter().for_each(|message| self.pipe.send_ahead(Job::Accept(message)));
            }
        }
        self.pipe.wait();
        self.inputs.finish(is_in_order && locked(&self.running).is_empty());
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
    fn was_interrupted(&self, question: Question) -> bool {
        let is_interrupted = self.link.ask(question) == Some(Answer::WasInterrupted(true));
        if is_interrupted {
            self.is_interrupted.store(true, Ordering::SeqCst);
            self.pipe.send_ahead(Job::Interrupt);
            self.pipe.send_ahead(Job::Accept(Message::Fault(INTERRUPTED.into())));
        }
        is_interrupted
    }
}
