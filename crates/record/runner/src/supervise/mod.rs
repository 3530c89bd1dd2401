//! A running command: its processes, its output and its JVMs' connections.

pub mod capture;
pub mod chooser;
pub mod command;
mod connections;
pub mod interrupt;
pub mod jvm;
pub mod jvms;
pub mod marking;
