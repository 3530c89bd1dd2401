//! Turns one JVM's messages into profiles. It knows no JVM, no JNI and no files, so a live run and the replay of an
//! event log are the same code.
//!
//! `session` deals the messages out. `decode` gives each event its meaning, and `replay` acts it out on a test's `shadow`
//! state, with histories made of `sets`, while `counting` keeps the totals. The folders depend one way: `sets`,
//! `shadow`, `decode`, `counting`, `replay`, `session`, each only on those before it.
#![forbid(unsafe_code)]

mod counting;
mod decode;
mod hashing;
mod ids;
mod prefetch;
mod replay;
mod session;
mod sets;
mod shadow;

pub use decode::analyses::MemoPolicy;
pub use session::{Collector, MemoryUse, Output};
