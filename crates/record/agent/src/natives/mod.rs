//! What the JVM calls: here the native methods of `difa.agent.Agent`, and in the modules those of `java.lang.DifaNative`.

mod boundary;
mod choice;
mod classes;
mod counters;
mod coverage;
mod flows;
mod frameworks;
mod helping;
mod inputs;
mod lifecycle;
mod shutdown;
mod threads;

use crate::agent::Agent;
use crate::jvm::{self, Bytes, Env, Reference};
use boundary::{AGENT, Owner, Text, guarded, text, with_agent};
use difa_protocol::{NOISY_ARCHIVE_FLAGS, Notice};
use std::ffi::c_void;

/// With `-agentpath`, the JVM finds our native methods here, and prints no warning about `System.load`.
#[unsafe(no_mangle)]
extern "system" fn Agent_OnLoad(_vm: *mut c_void, _options: *mut c_void, _reserved: *mut c_void) -> i32 {
    if guarded(silence_panics).is_ok() { jni_sys::JNI_OK } else { jni_sys::JNI_ERR }
}

/// Our panics are caught and reported; the default hook would also print into the program's own output.
fn silence_panics() {
    std::panic::set_hook(Box::new(|_| {}));
}

/// Returns null, or the reason why the agent cannot run.
#[unsafe(no_mangle)]
extern "system" fn Java_difa_agent_Agent_start<'call>(
    env: Env<'call>,
    _: Owner,
    options: Text,
    command: Text,
) -> Text<'call> {
    let start = || {
        silence_panics();
        let agent = Agent::start(&text(env, &options), text(env, &command))?;
        let arguments = env.arguments_since_java_24();
        let is_given = |flag: &&str| arguments.iter().any(|argument| argument.split('=').next() == Some(flag));
        NOISY_ARCHIVE_FLAGS
            .into_iter()
            .filter(is_given)
            .for_each(|flag| agent.link.send(Notice::ArchiveFlag(flag.into())));
        AGENT.get_or_init(|| agent);
        jvm::remember_vm(env);
        shutdown::watch(env)
    };
    guarded(start).flatten().err().map(|problem| env.new_string(&problem)).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "system" fn Java_difa_agent_Agent_define<'call>(
    env: Env<'call>,
    _: Owner,
    bytes: Reference<Bytes>,
) -> Owner<'call> {
    with_agent(|_| env.define_boot_class(&env.bytes(&bytes)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_difa_agent_Agent_accept(env: Env, _agent: *mut c_void, class: Owner) {
    choice::register(env, &class);
    classes::register(env, &class);
    counters::register(env, &class);
    coverage::register(env, &class);
    flows::register(env, &class);
    frameworks::register(env, &class);
    helping::register(env, &class);
    inputs::register(env, &class);
    lifecycle::register(env, &class);
    threads::register(env, &class);
}
