//! Profiles on disk. An entry is there whole or not at all, so any number of processes may share a store.
#![forbid(unsafe_code)]

mod cache;
mod container;
mod copying;
mod divergences;
mod entries;
mod error;
mod files;
mod listing;
mod marker;
mod merge;
mod notes;
mod pack;
mod parts;
mod pruning;
mod sections;
mod store;

pub use error::{Result, StoreError};
pub use listing::{Listing, State, StoredTest};
pub use merge::Merge;
pub use notes::JvmRecord;
pub use store::Store;
