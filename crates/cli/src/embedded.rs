//! The agent, as `build.rs` made it.

pub const AGENT_JAR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/difa-agent.jar"));
pub const AGENT_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent-library"));
