//! Asking why: slices, flows and verdicts.

mod checks;
mod locate;
mod relevant;
mod unchecked;
mod verdicts;
mod why;
