//! What the agent and the command that launched it tell each other: options at the start, and then notices and orders
//! over one connection for each JVM.
#![forbid(unsafe_code)]

mod channel;
mod choice;
mod helping;
mod notice;
mod options;
mod order;

pub use channel::{Listener, Receiver, Sender, connect};
pub use choice::{Candidate, ChoiceNotice, ChoiceQuestion, Execution, Rank, TestJvm};
pub use helping::{
    ADDRESS_VARIABLE, ARGUMENTS_VARIABLE, FATAL_ARCHIVE_FLAGS, FileTimes, Mark, NOISY_ARCHIVE_FLAGS, Origin,
    ProcessPlan, ProcessStart, VM_VARIABLE, WindowChange, rules_out_agent,
};
pub use notice::{Hello, Notice, Question};
pub use options::{AgentOptions, BadOption, parse_memory};
pub use order::{Answer, Ending, Order, Welcome};

/// The status with which `run`, or a JVM that cannot be traced, exits when the failure is ours.
pub const OWN_FAILURE: u8 = 125;

/// Why a test is incomplete if the run had been interrupted when it ended.
pub const INTERRUPTED: &str = "the run was interrupted before the test ended";
