//! Writes probes and hooks into a method's code.

pub mod counters;
mod guard;
pub mod hooks;
pub mod host;
pub mod jacoco;
pub mod probes;
pub mod shared_state;
