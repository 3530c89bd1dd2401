//! Moving profiles in and out of a store.

mod exchange;
mod lcov;
#[cfg(unix)]
mod limits;
mod merging;
mod names;
