//! A class as it was compiled: its names, blocks and checksums.

pub mod blocks;
pub mod describe;
pub mod names;
pub mod remainder;
