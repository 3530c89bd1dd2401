//! The run of one test for each item.

mod attempt;
mod choosing;
pub mod items;
pub mod java_command;
mod launch;
pub mod queue;
mod reuse;
pub mod settings;
