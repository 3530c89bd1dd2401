//! What a JVM needs, and must not have, to start with the agent.

pub mod agent;
pub mod archive_flags;
