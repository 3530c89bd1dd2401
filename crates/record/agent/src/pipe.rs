//! Puts all threads' events and messages into one sequence, and hands it to the worker in batches.

use crate::cost::Cost;
use crate::sync::locked;
use difa_trace::{Counts, Message, event};
use std::sync::Mutex;
use std::sync::mpsc::{SyncSender, sync_channel};

/// Large enough to make waking the worker cheap, and small enough to stay in the processor's cache.
const BATCH_WORDS: usize = 48 << 10;

/// With room for the thread's buffer that makes it full.
pub const BATCH_BYTES: usize = BATCH_WORDS * 3 / 2 * size_of::<u32>();

pub enum Job {
    Accept(Message),
    Acknowledge(SyncSender<()>),
    Interrupt,
}

pub struct Pipe {
    pub cost: Cost,
    worker: SyncSender<Job>,
    batch: Mutex<Batch>,
}

#[derive(Default)]
struct Batch {
    words: Vec<u32>,
    thread: u32,
}

impl Pipe {
    pub fn new(worker: SyncSender<Job>) -> Self {
        Self { cost: Cost::default(), worker, batch: Mutex::default() }
    }

    /// Lets `append` add words for `thread`. Blocks while the worker is far behind.
    pub fn add_events(&self, thread: u32, append: impl FnOnce(&mut Vec<u32>)) {
        let mut batch = locked(&self.batch);
        if std::mem::replace(&mut batch.thread, thread) != thread {
            batch.words.extend([event::SWITCH_THREAD, thread]);
        }
        append(&mut batch.words);
        if batch.words.len() >= BATCH_WORDS {
            self.flush(&mut batch);
            batch.words.reserve_exact(BATCH_BYTES / size_of::<u32>());
        }
    }

    pub fn send(&self, message: Message) {
        let mut batch = locked(&self.batch);
        self.flush(&mut batch);
        self.send_ahead(Job::Accept(message));
    }

    pub fn send_counts(&self, all: Vec<Counts>) {
        for counts in all {
            self.cost.add_passages(counts.passages.iter().map(|passage| passage.2).sum());
            self.send(Message::Counts(counts));
        }
    }

    /// Passes the events that wait for their batch to fill. It takes no lock, which a thread may hold for good once the
    /// JVM has died: that stops each thread at its next JNI call.
    pub fn send_ahead(&self, job: Job) {
        // It fails only if the worker is gone, which has then been reported.
        let _ = self.worker.send(job);
    }

    pub fn flush_if_free(&self) {
        self.batch.try_lock().into_iter().for_each(|mut batch| self.flush(&mut batch));
    }

    /// Returns once the worker has dealt with every message sent so far.
    pub fn wait(&self) {
        let (done, wait) = sync_channel(1);
        self.send_ahead(Job::Acknowledge(done));
        let _ = wait.recv();
    }

    fn flush(&self, batch: &mut Batch) {
        if !batch.words.is_empty() {
            self.cost.add_events(batch.words.len());
            self.cost.add_time_of(|| self.send_ahead(Job::Accept(Message::Events(std::mem::take(&mut batch.words)))));
        }
    }
}
