//! Instruments class files, folders and jars before they run.

pub mod archive;
mod files;
pub mod packaged;
