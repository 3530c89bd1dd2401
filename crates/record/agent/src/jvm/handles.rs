//! References that outlast a native call. They lie outside the Java heap, and must be deleted by hand.

use super::jni::{Env, Longs, Object, Reference};
use az::StrictAs;
use jni_sys::jobject;
use std::marker::PhantomData;
use std::ptr::null_mut;

/// Keeps its object alive.
pub struct Global<T>(pub(super) jobject, PhantomData<T>);

/// Keeps nothing alive. As with a phantom reference, the JVM clears it only once no finaliser can reach the object.
pub struct Weak(jobject);

// SAFETY: JNI allows global and weak global references on any thread.
unsafe impl<T> Send for Global<T> {}
// SAFETY: as above.
unsafe impl Send for Weak {}

impl<T> Global<T> {
    /// `None` for null, and if the JVM has no room.
    pub fn new(env: Env, object: &Reference<T>) -> Option<Self> {
        // SAFETY: the reference is live or null.
        let global = unsafe { (env.functions().NewGlobalRef)(env.0, object.0) };
        (!global.is_null()).then_some(Self(global, PhantomData))
    }

    pub fn local<'call>(&self, env: Env<'call>) -> Reference<'call, T> {
        // SAFETY: a global reference is live until `delete` takes it.
        Reference(unsafe { (env.functions().NewLocalRef)(env.0, self.0) }, PhantomData)
    }

    pub fn delete(self, env: Env) {
        // SAFETY: `new` made it, and this is its last use.
        unsafe { (env.functions().DeleteGlobalRef)(env.0, self.0) }
    }
}

/// A `long[]` and its length.
pub struct LongArray(Global<Longs>, usize);

impl LongArray {
    /// `None` if the heap is full.
    pub fn new(env: Env, length: usize) -> Option<Self> {
        // SAFETY: it takes any length.
        let local = Reference(unsafe { (env.functions().NewLongArray)(env.0, length.try_into().ok()?) }, PhantomData);
        env.clear_exception();
        Some(Self(Global::new(env, &local)?, length))
    }

    pub fn local<'call>(&self, env: Env<'call>) -> Reference<'call, Longs> {
        self.0.local(env)
    }

    pub fn read(&self, env: Env, values: &mut Vec<u64>) {
        values.resize(self.1, 0);
        // SAFETY: the array is live, and both it and `values` have this length, which `new` found to fit.
        unsafe {
            (env.functions().GetLongArrayRegion)(env.0, self.0.0, 0, self.1.strict_as(), values.as_mut_ptr().cast())
        }
    }

    pub fn delete(self, env: Env) {
        self.0.delete(env);
    }
}

impl Weak {
    /// Stands for an object that is gone.
    pub const CLEARED: Self = Self(null_mut());

    /// `None` for null, and if the JVM has no room.
    pub fn new<T>(env: Env, object: &Reference<T>) -> Option<Self> {
        // SAFETY: the reference is live or null.
        let weak = unsafe { (env.functions().NewWeakGlobalRef)(env.0, object.0) };
        if weak.is_null() {
            env.clear_exception();
        }
        (!weak.is_null()).then_some(Self(weak))
    }

    /// One that the next garbage collection clears.
    pub fn to_garbage(env: Env) -> Self {
        let garbage = env.new_ints(0);
        let weak = Self::new(env, &garbage);
        env.delete(garbage);
        weak.unwrap_or(Self::CLEARED)
    }

    /// Whether it is [`Self::CLEARED`] itself, which takes no call to tell.
    pub fn is_unused(&self) -> bool {
        self.0.is_null()
    }

    pub fn refers_to(&self, env: Env, object: &Reference<Object>) -> bool {
        // SAFETY: both references are valid or null, and this function takes weak ones that are cleared.
        unsafe { (env.functions().IsSameObject)(env.0, self.0, object.0) }
    }

    pub fn is_cleared(&self, env: Env) -> bool {
        self.refers_to(env, &Reference::default())
    }

    /// Null if it is cleared.
    pub(super) fn local<'call>(&self, env: Env<'call>) -> Reference<'call, Object> {
        // SAFETY: the reference is valid or null, and this function takes weak ones that are cleared.
        Reference(unsafe { (env.functions().NewLocalRef)(env.0, self.0) }, PhantomData)
    }

    pub fn delete(self, env: Env) {
        if !self.is_unused() {
            // SAFETY: `new` made it, and this is its last use.
            unsafe { (env.functions().DeleteWeakGlobalRef)(env.0, self.0) }
        }
    }
}
