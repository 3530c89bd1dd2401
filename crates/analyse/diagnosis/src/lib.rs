//! What stored profiles say of faults: where one lies, what no test checks, and what influenced a value.

#![forbid(unsafe_code)]

pub mod checks;
pub mod flows;
pub mod locate;
pub mod slices;
