//! What both kinds of run share.

pub mod corrections;
pub mod plan;
