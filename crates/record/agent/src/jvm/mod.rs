//! The boundary with the JVM. All of the project's `unsafe` JNI and JVMTI is here.

mod choice_natives;
mod counter_natives;
mod coverage_natives;
mod flow_natives;
mod framework_natives;
mod handles;
mod input_natives;
mod jni;
mod natives;
mod probe;
mod shutdown;

pub use handles::{LongArray, Weak};
pub use jni::{Env, Longs, Object, Reference};
pub use probe::{LARGEST_BUFFER_WORDS, Probe, ProbeFields, ProbeObject};
pub use shutdown::{exit_in_order, kill};
