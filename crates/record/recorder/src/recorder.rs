//! Takes the messages one by one, and saves each test as it ends.

use crate::saver::Saver;
use difa_collector::{Collector, MemoryUse, Output};
use difa_model::ProfileTypes;
use difa_protocol::Notice;
use difa_store::Store;
use difa_trace::{Message, Session};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub struct Settings {
    pub types: ProfileTypes,
    /// In bytes.
    pub memory_limit: usize,
    /// Leave alone the tests that the store already has whole.
    pub resume: bool,
}

pub struct Recorder {
    collector: Collector,
    saver: Saver,
    /// Until a class is traced, the includes may be wrong. Tests wait here, so that empty profiles replace nothing.
    held_back: Option<Vec<Output>>,
}

impl Recorder {
    /// Without a store it analyses nothing, and only tells of the tests as they end.
    pub fn new(session: Session, store: Option<Store>, settings: Settings) -> Self {
        let saver = Saver::new(store, session.jvm, settings.resume);
        let collector = Collector::new(session, settings.types, settings.memory_limit);
        Self { collector, saver, held_back: Some(Vec::new()) }
    }

    /// Never panics: a fault in the collector makes the running tests incomplete.
    pub fn accept(&mut self, message: Message, mut notify: impl FnMut(Notice)) {
        let is_for_analysis =
            matches!(message, Message::Events(_) | Message::Counts(_) | Message::Shape(_) | Message::Class { .. });
        if is_for_analysis && self.saver.store().is_none() {
            return;
        }
        let is_last = matches!(message, Message::Exit { .. });
        let mut outputs = self.held_back.take_if(|_| matches!(message, Message::Class { .. })).unwrap_or_default();
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.collector.accept(message))) {
            let reason = format!("the collector failed: {}", panic_message(&*panic));
            self.collector.recover(&reason);
            notify(Notice::Failure(reason));
        }
        for output in self.collector.take_output() {
            match (&output, &mut self.held_back, self.saver.store()) {
                (Output::Test(header, _), Some(held), Some(store)) if store.has_test(&header.name) => held.push(output),
                _ => outputs.push(output),
            }
        }
        outputs.into_iter().filter_map(|output| self.saver.save(output)).for_each(&mut notify);
        is_last.then(|| self.saver.save_what_ran()).flatten().into_iter().for_each(notify);
    }

    /// From now on a test is cut short by the user, and replaces no whole one.
    pub fn interrupt(&mut self) {
        self.saver.is_interrupted = true;
    }

    pub fn set_memory_use(&mut self, memory_use: MemoryUse) {
        self.collector.memory_use = memory_use;
    }

    /// The tests that have begun and not ended.
    pub(crate) fn unfinished_tests(&self) -> impl Iterator<Item = &str> {
        self.collector.running_tests()
    }
}

pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or("unknown fault")
}
