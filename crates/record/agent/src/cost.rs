//! How much time tracing may have cost the program, by which tests' time limits are extended.
//!
//! It errs upwards. Too much only makes a test run once more without the agent, which decides its outcome.

use az::SaturatingAs;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// A probe that is not yet compiled and gives a new object its id. Most take a hundredth of this.
const NANOS_PER_WORD: u64 = 500;
/// A counter that is not yet compiled.
const NANOS_PER_PASSAGE: u64 = 20;
/// For taking a deep stack trace.
const NANOS_PER_INPUT: u64 = 500_000;

#[derive(Default)]
pub struct Cost(AtomicU64);

impl Cost {
    pub fn nanos(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn add_events(&self, words: usize) {
        self.0.fetch_add(words as u64 * NANOS_PER_WORD, Relaxed);
    }

    pub fn add_passages(&self, count: u64) {
        self.0.fetch_add(count.saturating_mul(NANOS_PER_PASSAGE), Relaxed);
    }

    pub fn add_input(&self) {
        self.0.fetch_add(NANOS_PER_INPUT, Relaxed);
    }

    pub fn add_time_of<T>(&self, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        self.0.fetch_add(start.elapsed().as_nanos().saturating_as(), Relaxed);
        result
    }
}
