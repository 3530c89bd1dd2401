//! Lets threads of ours call the JVM.

use super::jni::Env;
use jni_sys::{JNI_VERSION_1_2, JavaVM, JavaVMAttachArgs};
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

static VM: AtomicPtr<JavaVM> = AtomicPtr::new(null_mut());

pub fn remember_vm(env: Env) {
    VM.store(env.vm(), Ordering::SeqCst);
}

/// For a thread that lasts as long as the process. One without a name would take a number from the program's threads.
pub fn attach(name: &CStr) -> Option<Env<'static>> {
    let (vm, mut raw) = (VM.load(Ordering::SeqCst), null_mut());
    let mut arguments =
        JavaVMAttachArgs { version: JNI_VERSION_1_2, name: name.as_ptr().cast_mut(), group: null_mut() };
    // SAFETY: `vm` is the running JVM, which only reads the arguments; and the thread is never detached.
    unsafe {
        (!vm.is_null() && ((**vm).v1_4.AttachCurrentThreadAsDaemon)(vm, &mut raw, (&raw mut arguments).cast()) == 0)
            .then(|| Env::of_attached_thread(raw.cast()))
    }
}

impl Env<'_> {
    /// Calls a class's static method that takes and gives nothing, and drops what it throws.
    pub fn call_static(self, [class, method]: [&CStr; 2]) {
        // SAFETY: the descriptor is that of such a method, and the reference to the class is not used again.
        unsafe {
            self.with_static_method([class, method, c"()V"], |class, id| {
                (self.functions().CallStaticVoidMethodA)(self.0, class, id, std::ptr::null());
                (self.functions().DeleteLocalRef)(self.0, class);
            });
        }
    }
}
