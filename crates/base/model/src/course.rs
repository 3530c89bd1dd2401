//! What the counts of `slicep` cannot tell of a test: single values that changed hands, and the order of events.

use serde::{Deserialize, Serialize};

/// Times count the paths that the test had run, so they order events and say nothing of seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Course {
    /// By time.
    pub handovers: Vec<Handover>,
    /// By statement. Earlier releases kept them only for a test that failed.
    pub spans: Vec<Span>,
}

/// A value or an exception that reached test code or left traced code, with the slice of that one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Handover {
    /// When it last happened.
    pub time: u64,
    pub kind: HandoverKind,
    /// The statement at which it arrived or left.
    pub at: u32,
    /// The statement that returned or threw it.
    pub from: u32,
    /// A set of the table of `slicep`.
    pub slice: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum HandoverKind {
    /// Test code caught an exception.
    Caught,
    /// An exception left a method of the test code, or a thread's outermost traced method.
    Uncaught,
    /// A method returned or threw it to an untraced call that test code had made, as `equals` does to `assertEquals`.
    Callback,
    /// A thread's outermost traced method returned it, as a handler does to a web server.
    Returned,
}

/// When a statement first and last ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub statement: u32,
    pub first: u64,
    pub last: u64,
}
