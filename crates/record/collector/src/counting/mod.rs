//! What one test has counted, and the profile that it becomes.

pub mod counters;
pub mod course;
pub mod extract;
pub mod gathers;
pub mod joins;
pub mod set_counts;
pub mod superblocks;
pub mod tables;
pub mod tally;
pub mod transition_table;
pub mod transitions;
