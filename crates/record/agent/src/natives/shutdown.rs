//! Hears when the JVM ends.
//!
//! JVMTI's `VMDeath` comes after the program's own shutdown hooks, and on `Runtime.halt` too; a hook of ours would race
//! the former and miss the latter.

use super::boundary::with_agent;
use crate::jvm::Env;
use az::StrictAs;
use std::ffi::c_void;

const JVMTI_VERSION_1_0: i32 = 0x3001_0000;
const JVMTI_ENABLE: i32 = 1;
const JVMTI_EVENT_VM_DEATH: i32 = 51;

type Jvmti = *mut *const JvmtiFunctions;

/// The start of JVMTI's function table, whose positions count from 1.
#[repr(C)]
struct JvmtiFunctions {
    position_1: usize,
    set_event_notification_mode: unsafe extern "C" fn(Jvmti, i32, i32, *mut c_void, ...) -> i32,
    positions_3_to_121: [usize; 119],
    set_event_callbacks: unsafe extern "system" fn(Jvmti, *const EventCallbacks, i32) -> i32,
}

/// The start of `jvmtiEventCallbacks`. The JVM takes the rest to be null.
#[repr(C)]
struct EventCallbacks {
    vm_init: usize,
    vm_death: extern "system" fn(Jvmti, Env),
}

pub fn watch(env: Env) -> Result<(), String> {
    let (vm, mut jvmti) = (env.vm(), std::ptr::null_mut());
    let callbacks = EventCallbacks { vm_init: 0, vm_death };
    // SAFETY: `vm` is the running JVM; the table is read only after `GetEnv` gave one, at the positions that the JVMTI
    // specification fixes; and the JVM copies `callbacks`.
    let is_watching = unsafe {
        ((**vm).v1_2.GetEnv)(vm, &mut jvmti, JVMTI_VERSION_1_0) == 0 && {
            let jvmti: Jvmti = jvmti.cast();
            ((**jvmti).set_event_callbacks)(jvmti, &callbacks, size_of::<EventCallbacks>().strict_as()) == 0
                && ((**jvmti).set_event_notification_mode)(
                    jvmti,
                    JVMTI_ENABLE,
                    JVMTI_EVENT_VM_DEATH,
                    std::ptr::null_mut(),
                ) == 0
        }
    };
    watch_exit_status();
    if is_watching { Ok(()) } else { Err("this JVM has no JVMTI, which the agent needs".into()) }
}

extern "system" fn vm_death(_: Jvmti, env: Env) {
    with_agent(|agent| agent.lifecycle.exit(Some(env)));
}

/// Only glibc tells a library the exit status. Elsewhere the outcome stays unknown, unless `run` sees the status.
fn watch_exit_status() {
    #[cfg(all(unix, target_env = "gnu"))]
    {
        unsafe extern "C" {
            fn on_exit(function: extern "C" fn(i32, *mut c_void), argument: *mut c_void) -> i32;
        }
        extern "C" fn exiting(status: i32, _: *mut c_void) {
            with_agent(|agent| agent.lifecycle.exit_with_status(status));
        }
        // SAFETY: the function stays loaded, as the JVM never unloads an agent or a library of the system class loader.
        unsafe { on_exit(exiting, std::ptr::null_mut()) };
    }
}
