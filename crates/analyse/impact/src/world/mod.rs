//! The project as it is now, and as each recorded JVM saw it.

pub mod body;
pub mod build;
pub mod class;
pub mod field_uses;
pub mod launched;
mod operands;
pub mod present;
pub mod probes;
pub mod recorded;
pub mod run;
pub mod test_methods;
