//! Follows each thread's events, and does its paths' operations on the running test.

pub mod attribution;
mod control_only;
pub mod events;
pub mod execute;
pub mod memo;
mod notices;
pub mod running_test;
pub mod setup;
mod states;
pub mod thread;
mod values;
