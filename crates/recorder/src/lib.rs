//! Feeds one JVM's messages to the collector and saves what comes out, for a live run and for a replay alike.

use difa_collector::{Collector, Output};
use difa_model::{Profile, ProfileTypes, SetupKind, TestHeader};
use difa_protocol::Notice;
use difa_store::{Store, StoreError};
use difa_trace::{Message, Session};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub struct Settings {
    pub types: ProfileTypes,
    /// In bytes. The default is half of the machine's memory, or of the container's.
    pub memory_limit: Option<u64>,
    /// Leave alone the tests that the store already has whole.
    pub resume: bool,
}

pub struct Recorder {
    collector: Collector,
    store: Store,
    resume: bool,
    /// Until a class is traced, the includes may be wrong. Tests wait here, so that empty profiles replace nothing.
    held_back: Option<Vec<Output>>,
}

impl Recorder {
    pub fn new(session: Session, store: Store, settings: Settings) -> Self {
        let memory_limit = settings.memory_limit.unwrap_or_else(|| available_memory() / 2);
        let collector = Collector::new(session, settings.types, memory_limit.try_into().unwrap_or(usize::MAX));
        Self { collector, store, resume: settings.resume, held_back: Some(Vec::new()) }
    }

    /// Never panics: a fault in the collector makes the running tests incomplete.
    pub fn accept(&mut self, message: Message, mut notify: impl FnMut(Notice)) {
        let mut outputs = self.held_back.take_if(|_| matches!(message, Message::Class { .. })).unwrap_or_default();
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.collector.accept(message))) {
            let reason = format!("the collector failed: {}", panic_message(&*panic));
            self.collector.recover(&reason);
            notify(Notice::Failure(reason));
        }
        for output in self.collector.take_output() {
            match (&output, &mut self.held_back) {
                (Output::Test(header, _), Some(held)) if self.store.has_test(&header.name) => held.push(output),
                _ => outputs.push(output),
            }
        }
        for output in outputs {
            match self.save(output) {
                Ok(notice) => notice.into_iter().for_each(&mut notify),
                Err(error) => notify(Notice::Failure(error.to_string())),
            }
        }
    }

    /// The tests that have begun and not ended.
    pub fn unfinished_tests(&self) -> impl Iterator<Item = &str> {
        self.collector.running_tests()
    }

    fn save(&self, output: Output) -> Result<Option<Notice>, StoreError> {
        let saved = |header: TestHeader| Notice::TestSaved {
            name: header.name,
            outcome: header.outcome,
            incomplete: header.incomplete,
        };
        match output {
            Output::Class(class) if self.store.has_class(class.checksum) => Ok(None),
            Output::Class(class) => self.store.save_class(&class).map(|()| None),
            Output::Setup(setup) => {
                self.store.save_setup(&setup)?;
                let unattributed = setup.iter().filter(|setup| setup.kind == SetupKind::Unattributed);
                let methods = unattributed.map(|setup| setup.methods.len() as u64).sum();
                Ok((methods > 0).then_some(Notice::Unattributed { methods }))
            }
            Output::Test(header, profile) if self.resume && self.has_whole(&header, &profile) => {
                Ok(Some(Notice::TestSkipped { name: header.name, is_stored: true }))
            }
            Output::Test(header, profile) => self.store.save_test(&header, &profile).map(|()| Some(saved(header))),
            Output::Outcome(name, outcome) if self.store.has_test(&name) => {
                self.store.update_header(&name, |header| header.outcome = outcome)?;
                self.store.header(&name).map(|header| Some(saved(header)))
            }
            Output::Outcome(..) => Ok(None),
            Output::Skipped(name) => Ok(Some(Notice::TestSkipped { name, is_stored: false })),
        }
    }

    /// Whether the store has this test complete, with these types, and from the classes that are running now.
    fn has_whole(&self, new: &TestHeader, profile: &Profile) -> bool {
        self.store
            .header(&new.name)
            .is_ok_and(|old| old.incomplete.is_none() && new.types.without(old.types).is_empty())
            && self
                .store
                .profile(&new.name, ProfileTypes::NONE)
                .is_ok_and(|old| old.names.classes == profile.names.classes)
    }
}

pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied())
        .unwrap_or("unknown fault")
}

fn available_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
}
