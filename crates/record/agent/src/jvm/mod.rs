//! Calls into the JVM, made safe. The calls that come from it are in `natives`.

mod attaching;
mod exit;
mod handles;
mod heap;
mod jni;
mod probe;

pub use attaching::{attach, remember_vm};
pub use exit::{exit_in_order, kill};
pub use handles::{LongArray, Weak};
pub use jni::{Bytes, Class, Env, JavaString, Longs, Object, Reference};
pub use probe::{LARGEST_BUFFER_WORDS, Probe, ProbeFields, ProbeObject};
