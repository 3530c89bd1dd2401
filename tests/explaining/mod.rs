//! Asking why: slices, flows and verdicts.

mod checks;
mod verdicts;
mod why;
