//! The changed lines that no test runs, or that no assertion checks.

mod baseline;
mod line_map;
mod runners;
mod since;

pub use baseline::Baseline;
pub use since::{Gap, GapKind, Review};
