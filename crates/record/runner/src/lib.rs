//! Starts commands with the agent attached, supervises their JVMs, and corrects what only a parent can know: time-outs,
//! crashes and interruptions. The agent saves the profiles itself.
#![forbid(unsafe_code)]

mod each;
mod helping;
mod launch;
mod report;
mod session;
mod shard;
mod supervise;
mod whole;

pub use each::items::{Item, PLACEHOLDER, items_of_globs, items_of_lines, keep_named, mask_names};
pub use each::java_command::JavaCommand;
pub use each::queue::{Progress, run_each};
pub use each::settings::Each;
pub use helping::setting::command_signature;
pub use launch::agent::{Agent, JAR_NAME};
pub use launch::archive_flags::advice as archive_flag_advice;
pub use report::{Ending, Recorded, Report};
pub use session::plan::Plan;
pub use shard::Shard;
pub use supervise::chooser::Chooser;
pub use supervise::interrupt::survive_file_size_limit;
pub use supervise::marking::send_mark;
pub use whole::run_whole;
