//! Calls into the JVM, made safe. The calls that come from it are in `natives`.

mod exit;
mod handles;
mod jni;
mod probe;

pub use exit::{exit_in_order, kill, remember_vm};
pub use handles::{LongArray, Weak};
pub use jni::{Bytes, Class, Env, JavaString, Longs, Object, Reference};
pub use probe::{LARGEST_BUFFER_WORDS, Probe, ProbeFields, ProbeObject};
