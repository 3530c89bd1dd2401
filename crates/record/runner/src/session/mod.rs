//! What both kinds of run share.

pub mod corrections;
mod evidence;
pub mod plan;
