//! Tracing changes no program, and no input breaks a reader.

mod footprint;
mod mutations;
mod other_agents;
pub mod unchanged;
