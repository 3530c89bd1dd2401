pub const AGENT_JAR: &[u8] = b"";
pub const AGENT_LIBRARY: &[u8] = b"";
