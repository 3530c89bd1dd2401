//! What counters in the JVM report in place of events. Methods are known by the ids that mark their entries.

use serde::{Deserialize, Serialize};

/// Control has left one block of a method for another. Both are indexes into its blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlockEdge {
    /// `None` for the method's entry.
    pub from: Option<u16>,
    /// `None` if an exception has left the method.
    pub to: Option<u16>,
}

/// What a thread was doing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    Own,
    /// While tests overlap: this method, which no traced one had called, and all that it called.
    Task(u32),
    /// The innermost of these static initialisers, which comes last.
    Initializers(Vec<u32>),
}

/// What one thread has done since its last report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counts {
    pub thread: u32,
    pub work: Work,
    /// A method, a passage in it and how often. One may come several times.
    pub passages: Vec<(u32, BlockEdge, u64)>,
}
