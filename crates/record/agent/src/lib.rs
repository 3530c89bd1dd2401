//! The agent's native library: rewrites classes for the Java agent, and takes its events to the collector's thread.
#![deny(unsafe_code)]

mod agent;
mod classes;
mod cost;
mod counters;
mod generated;
mod helper;
mod inputs;
mod jdbc;
#[allow(unsafe_code)]
mod jvm;
mod lifecycle;
mod link;
#[allow(unsafe_code)]
mod natives;
mod objects;
mod originals;
mod pipe;
mod process;
mod scope;
mod sync;
mod threads;
#[allow(unsafe_code)]
#[cfg(target_os = "linux")]
mod vm_library;
mod worker;
