//! The vocabulary between the JVM and the collector: method plans, events and the event log.
//!
//! These types are written to logs and instrumented classes with postcard, which is positional: changing one, or what
//! an event means, changes [`FORMAT_VERSION`].
#![forbid(unsafe_code)]

mod call;
mod check;
mod counts;
mod holding;
mod log;
mod message;
mod plan;
mod source;

pub use call::{Argument, CallKind, CallSite, Effect, Model, Sharing, Target, returns_future};
pub use counts::{BlockEdge, Counts, Work};
pub use difa_model::Detail;
pub use holding::{Depth, Holding, Keeper, Kept, OperandUse, is_function, is_well_known, may_change, returns_stage};
pub use log::{FORMAT_VERSION, LogError, LogReader, LogWriter, log_name_ending};
pub use message::{ClassShape, FieldShape, Message, Session, event, notice};
pub use plan::{ClassPlan, FieldRef, MethodPlan, Operation, Parameter, Start, Step, marker};
pub use source::Source;
