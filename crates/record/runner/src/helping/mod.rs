//! Ties the work of other processes to the tests that they serve: children, servers, scripts and drivers.

pub mod driver;
#[cfg_attr(not(target_os = "linux"), path = "no_file_watch.rs")]
mod file_watch;
mod joining;
mod processes;
pub mod roles;
pub mod scripts;
pub mod setting;
mod windows;
