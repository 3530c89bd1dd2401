//! Ends the JVM when `run` says so.

use super::jni::Env;
use jni_sys::{JavaVM, jvalue};
use std::sync::atomic::{AtomicPtr, Ordering};

/// As after SIGTERM and SIGKILL.
const STOPPED: i32 = 143;
const KILLED: i32 = 137;

static VM: AtomicPtr<JavaVM> = AtomicPtr::new(std::ptr::null_mut());

/// Lets [`exit_in_order`] reach the JVM from a thread of ours.
pub fn remember_vm(env: Env) {
    VM.store(env.vm(), Ordering::SeqCst);
}

/// Does what the JVM does on SIGTERM, unless it is in `group`, which gets that signal.
pub fn exit_in_order(group: Option<u32>) {
    if is_in(group) {
        return;
    }
    // On a thread of its own, since the JVM asks its last questions as it ends.
    let _ = crate::sync::spawn("difa-stop", || {
        let (vm, mut raw) = (VM.load(Ordering::SeqCst), std::ptr::null_mut());
        // SAFETY: `vm` is the running JVM; the environment is this thread's, which stays attached until the process
        // ends; and the method takes one `int`.
        unsafe {
            if !vm.is_null() && ((**vm).v1_4.AttachCurrentThreadAsDaemon)(vm, &mut raw, std::ptr::null_mut()) == 0 {
                let env = Env::of_attached_thread(raw.cast());
                let call =
                    |class, id| (env.functions().CallStaticVoidMethodA)(env.0, class, id, &jvalue { i: STOPPED });
                env.with_static_method([c"java/lang/Shutdown", c"exit", c"(I)V"], call);
            }
        }
    });
}

/// Ends the process at once, and with it `group`, if it is a member.
pub fn kill(group: Option<u32>) -> ! {
    if is_in(group) {
        // SAFETY: it takes any numbers, and 0 is our own process group.
        #[cfg(unix)]
        unsafe {
            libc::kill(0, libc::SIGKILL)
        };
    }
    // SAFETY: it may be called at any time, and runs no handler.
    unsafe { libc::_exit(KILLED) }
}

#[cfg(unix)]
fn is_in(group: Option<u32>) -> bool {
    // SAFETY: it takes nothing, and cannot fail.
    group == Some(unsafe { libc::getpgrp() }.cast_unsigned())
}

#[cfg(not(unix))]
fn is_in(_: Option<u32>) -> bool {
    false
}
