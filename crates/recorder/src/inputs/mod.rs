//! What tests use besides code.

mod read_log;
mod stack;

pub use read_log::{ReadLog, Use};
