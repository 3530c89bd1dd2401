//! Feeds one JVM's messages to the collector and saves what comes out, for a live run and for a replay alike.
#![forbid(unsafe_code)]

mod inputs;
mod memory;
mod parts;
mod recorder;
mod replay;
mod saver;

pub use difa_collector::MemoryUse;
pub use inputs::{CoverageLog, ReadLog, StepKind, StepLog, Use, save_launch};
pub use memory::memory_limit;
pub use recorder::{Recorder, Settings, panic_message};
pub use replay::{Replayer, logs_in};
