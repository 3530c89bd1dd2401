//! Writes probes and hooks into a method's code.

pub mod counters;
mod guard;
pub mod hooks;
pub mod jacoco;
pub mod probed_code;
pub mod probes;
pub mod shared_state;
