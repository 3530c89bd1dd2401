//! What each event id means. A path is compiled into operations once, when it first runs, and lasts for the JVM.

pub mod analyses;
pub mod classes;
pub mod compile;
pub mod hierarchy;
pub mod liveness;
pub mod outline;
pub mod path;
pub mod post_dominators;
pub mod program;
pub mod reflection;
pub mod segments;
pub mod symbols;
