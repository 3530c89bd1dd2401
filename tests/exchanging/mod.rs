//! Moving profiles in and out of a store.

mod exchange;
mod merging;
