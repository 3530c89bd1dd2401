//! The run of one test for each item.

mod attempt;
pub mod items;
pub mod java_command;
pub mod queue;
mod reuse;
pub mod settings;
