//! What the agent and the command that launched it tell each other: options one way, notices the other.

mod notice;
mod options;

pub use notice::Notice;
pub use options::{AgentOptions, BadOption, parse_memory};
