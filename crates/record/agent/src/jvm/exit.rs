//! Ends the JVM when `run` says so.

use super::attaching::attach;
use jni_sys::jvalue;

/// As after SIGTERM and SIGKILL.
const STOPPED: i32 = 143;
const KILLED: i32 = 137;

/// Does what the JVM does on SIGTERM, unless it is in `group`, which gets that signal.
pub fn exit_in_order(group: Option<u32>) {
    if is_in(group) {
        return;
    }
    // On a thread of its own, since the JVM asks its last questions as it ends.
    let _ = crate::sync::spawn("difa-stop", || {
        let Some(env) = attach(c"difa-stop") else { return };
        // SAFETY: the method takes one `int`.
        unsafe {
            let call = |class, id| (env.functions().CallStaticVoidMethodA)(env.0, class, id, &jvalue { i: STOPPED });
            env.with_static_method([c"java/lang/Shutdown", c"exit", c"(I)V"], call);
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
