//! What `run` tells a JVM. If the connection ends without [`Order::Release`], `run` was killed, and the JVM follows.

use crate::{Origin, ProcessPlan, WindowChange};
use difa_model::Served;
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
    /// To a helper.
    ChangeWindow(WindowChange),
}

/// To a [`Question`](crate::Question).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Welcome(Welcome),
    Name(String),
    Done,
    /// Of a mark that makes no sense.
    Refusal(String),
    /// To a test's end, or the JVM's.
    Ended(Ending),
    Process(ProcessPlan),
    /// The test's name, and then the arguments of `main`. `None` after the last.
    Item(Option<Vec<String>>),
    /// By candidate. `None` skips it.
    Ranks(Vec<Option<crate::Rank>>),
    Verdict(bool),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    /// The process group of the command, if it has one of its own.
    pub group: Option<u32>,
    /// The command runs items.
    pub is_for_item: bool,
    pub origin: Option<Origin>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub is_interrupted: bool,
    /// Helpers have parts of the test, which `run` adds once it is saved.
    pub has_parts: bool,
    /// The JVM is a helper, and this is what its last window counts for.
    pub served: Option<Served>,
}
