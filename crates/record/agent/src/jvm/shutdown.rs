//! Hears when the JVM ends, and ends it when `run` says so.
//!
//! JVMTI's `VMDeath` comes after the program's own shutdown hooks, and on `Runtime.halt` too; a hook of ours would race
//! the former and miss the latter.

use super::jni::Env;
use super::natives::with_agent;
use az::StrictAs;
use jni_sys::{JavaVM, jvalue};
use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering};

/// As after SIGTERM and SIGKILL.
const STOPPED: i32 = 143;
const KILLED: i32 = 137;

const JVMTI_VERSION_1_0: i32 = 0x3001_0000;
const JVMTI_ENABLE: i32 = 1;
const JVMTI_EVENT_VM_DEATH: i32 = 51;

static VM: AtomicPtr<JavaVM> = AtomicPtr::new(std::ptr::null_mut());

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
    VM.store(vm, Ordering::SeqCst);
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
    with_agent(|agent| agent.exit(Some(env)));
}

/// Only glibc tells a library the exit status. Elsewhere the outcome stays unknown, unless `run` sees the status.
fn watch_exit_status() {
    #[cfg(all(unix, target_env = "gnu"))]
    {
        unsafe extern "C" {
            fn on_exit(function: extern "C" fn(i32, *mut c_void), argument: *mut c_void) -> i32;
        }
        extern "C" fn exiting(status: i32, _: *mut c_void) {
            with_agent(|agent| agent.exit_with_status(status));
        }
        // SAFETY: the function stays loaded, as the JVM never unloads an agent or a library of the system class loader.
        unsafe { on_exit(exiting, std::ptr::null_mut()) };
    }
}

/// Does what the JVM does on SIGTERM, unless it is in `group`, which gets that signal.
pub fn exit_in_order(group: Option<u32>) {
    if is_in(group) {
        return;
    }
    // On a thread of its own, since the JVM asks its last questions as it ends.
    let _ = crate::spawn("difa-stop", || {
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
