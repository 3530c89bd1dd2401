//! Histories, and the interned sets that they are made of.

pub mod ancestry;
mod bitmaps;
pub mod history;
pub mod interned;
pub mod sources;
