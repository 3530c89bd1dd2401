//! Asking why: slices, flows and verdicts.

mod checks;
mod locate;
mod unchecked;
mod verdicts;
mod why;
