//! What stored profiles say of faults: where one lies, what no test checks, and what influenced a value.

#![forbid(unsafe_code)]

pub mod checks;
mod code_lines;
pub mod flows;
pub mod locate;
pub mod review;
pub mod slices;
