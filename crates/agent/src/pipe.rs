//! Puts all threads' events and messages into one sequence, and hands it to the worker in batches.

use crate::worker::Job;
use difa_trace::{Message, event};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Mutex, MutexGuard};

/// Large enough to make waking the worker cheap, and small enough to stay in the processor's cache.
const BATCH_WORDS: usize = 48 << 10;

pub struct Pipe(Mutex<Queue>);

struct Queue {
    worker: SyncSender<Job>,
    words: Vec<u32>,
    thread: u32,
}

impl Pipe {
    pub fn new(worker: SyncSender<Job>) -> Self {
        Self(Mutex::new(Queue { worker, words: Vec::new(), thread: 0 }))
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    /// Lets `append` add words for `thread`. Blocks while the worker is far behind.
    pub fn add_events<T>(&self, thread: u32, append: impl FnOnce(&mut Vec<u32>) -> T) -> T {
        let mut queue = self.queue();
        if std::mem::replace(&mut queue.thread, thread) != thread {
            queue.words.extend([event::SWITCH_THREAD, thread]);
        }
        let result = append(&mut queue.words);
        if queue.words.len() >= BATCH_WORDS {
            queue.flush();
            queue.words.reserve(BATCH_WORDS * 3 / 2);
        }
        result
    }

    pub fn send(&self, message: Message) {
        self.queue().push(Job::Accept(message));
    }

    /// Returns once the worker has dealt with everything sent so far.
    pub fn wait(&self) {
        let (done, wait) = sync_channel(1);
        self.queue().push(Job::Acknowledge(done));
        // It fails only if the worker is gone, and then there is nothing to wait for.
        let _ = wait.recv();
    }
}

impl Queue {
    fn flush(&mut self) {
        if !self.words.is_empty() {
            let _ = self.worker.send(Job::Accept(Message::Events(std::mem::take(&mut self.words))));
        }
    }

    fn push(&mut self, job: Job) {
        self.flush();
        let _ = self.worker.send(job);
    }
}
