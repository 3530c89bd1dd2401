//! Starts commands with the agent attached, supervises their JVMs, and corrects what only a parent can know: time-outs,
//! crashes and interruptions. The agent saves the profiles itself.
#![forbid(unsafe_code)]

mod agent;
mod archive_flags;
mod attempt;
mod capture;
mod corrections;
mod each;
mod interrupt;
mod items;
mod java_command;
mod jvms;
mod report;
mod reuse;
mod session;
mod supervised;
mod switchboard;
mod whole;

pub use agent::{Agent, JAR_NAME};
pub use archive_flags::advice as archive_flag_advice;
pub use each::{Each, Progress, run_each};
pub use interrupt::survive_file_size_limit;
pub use items::{Item, PLACEHOLDER, Shard, items_of_globs, items_of_lines};
pub use java_command::JavaCommand;
pub use report::{Ending, Recorded, Report};
pub use session::Plan;
pub use whole::run_whole;
