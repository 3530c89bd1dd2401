//! Asking why: slices, flows and verdicts.

mod verdicts;
mod why;
