//! What one test's objects hold: a history for each place that it wrote.

pub mod cells;
pub mod contents;
pub mod heap;
pub mod numbered;
