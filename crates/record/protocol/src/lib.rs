//! What the agent and the command that launched it tell each other: options at the start, and then notices and orders
//! over one connection for each JVM.
#![forbid(unsafe_code)]

mod channel;
mod choice;
mod notice;
mod options;
mod order;

pub use channel::{Listener, Receiver, Sender, connect};
pub use choice::{Candidate, ChoiceNotice, ChoiceQuestion, Execution, Rank, TestJvm};
pub use notice::{Notice, Question};
pub use options::{AgentOptions, BadOption, parse_memory};
pub use order::{Answer, Order};

/// The status with which `run`, or a JVM that cannot be traced, exits when the failure is ours.
pub const OWN_FAILURE: u8 = 125;

/// Why a test is incomplete if [`Answer::WasInterrupted`] held when it ended.
pub const INTERRUPTED: &str = "the run was interrupted before the test ended";
