//! What `run` tells a JVM. If the connection ends without [`Order::Release`], `run` was killed, and the JVM follows.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Answer(Answer),
    /// Tells a JVM that is alive from one whose last notices are still on their way.
    RollCall,
    /// Shut down in order, and so save what is running.
    Stop,
    Kill,
    /// Go on without `run`.
    Release,
}

/// To a [`Question`](crate::Question).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// With the process group of the command, if it has one of its own.
    Welcome {
        group: Option<u32>,
    },
    Name(String),
    WasInterrupted(bool),
    /// The test's name, and then the arguments of `main`. `None` after the last.
    Item(Option<Vec<String>>),
    /// By candidate. `None` skips it.
    Ranks(Vec<Option<crate::Rank>>),
    Verdict(bool),
}
