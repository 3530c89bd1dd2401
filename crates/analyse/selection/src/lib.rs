//! Picks the few tests that differ: the `techniques`, applied to a stored `suite`, and the `explanation` of each pick.

#![forbid(unsafe_code)]

pub mod explanation;
pub mod suite;
pub mod techniques;
