//! The few JNI functions that the agent uses, made safe. They are called raw because they lie on the hot path.

use jni_sys::{JNIEnv, JNINativeInterface__1_2, JNINativeMethod, JavaVM, jclass, jobject};
use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr::null_mut;

/// The JNI environment of the current thread. It comes only from the JVM, as an argument of a callback.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env<'call>(*mut JNIEnv, PhantomData<&'call ()>);

/// A local reference, or null, to an object of the Java type that `T` stands for. It too comes only from the JVM.
#[repr(transparent)]
pub struct Reference<'call, T>(jobject, PhantomData<&'call T>);

pub enum JavaString {}
pub enum Bytes {}
pub enum Ints {}
pub enum Class {}

impl<T> Default for Reference<'_, T> {
    fn default() -> Self {
        Self(null_mut(), PhantomData)
    }
}

impl<'call> Env<'call> {
    fn functions(self) -> &'call JNINativeInterface__1_2 {
        // SAFETY: the JVM passed this pointer for the duration of the call, and every JVM that we run on has JNI 1.2.
        unsafe { &(**self.0).v1_2 }
    }

    /// Null reads as `None`.
    pub fn string(self, string: &Reference<JavaString>) -> Option<String> {
        if string.0.is_null() {
            return None;
        }
        // SAFETY: the reference is a live string, and the buffer has room for exactly its length.
        unsafe {
            let length = (self.functions().GetStringLength)(self.0, string.0);
            let mut units = vec![0; length as usize];
            (self.functions().GetStringRegion)(self.0, string.0, 0, length, units.as_mut_ptr());
            Some(String::from_utf16_lossy(&units))
        }
    }

    pub fn new_string(self, text: &str) -> Reference<'call, JavaString> {
        let units: Vec<u16> = text.encode_utf16().collect();
        // SAFETY: the pointer and length are those of `units`.
        Reference(unsafe { (self.functions().NewString)(self.0, units.as_ptr(), units.len() as i32) }, PhantomData)
    }

    fn length<T>(self, array: &Reference<T>) -> i32 {
        // SAFETY: callers pass only references to arrays.
        if array.0.is_null() { 0 } else { unsafe { (self.functions().GetArrayLength)(self.0, array.0) } }
    }

    pub fn bytes(self, array: &Reference<Bytes>) -> Vec<u8> {
        let mut bytes = vec![0u8; self.length(array) as usize];
        if !bytes.is_empty() {
            // SAFETY: the reference is a live byte array, and the buffer has room for exactly its length.
            unsafe {
                (self.functions().GetByteArrayRegion)(self.0, array.0, 0, bytes.len() as i32, bytes.as_mut_ptr().cast())
            };
        }
        bytes
    }

    /// Null, with an exception pending, if the heap is full.
    pub fn new_bytes(self, bytes: &[u8]) -> Reference<'call, Bytes> {
        // SAFETY: the new array is filled only if it was made, from a slice of its own length.
        unsafe {
            let array = (self.functions().NewByteArray)(self.0, bytes.len() as i32);
            if !array.is_null() {
                (self.functions().SetByteArrayRegion)(self.0, array, 0, bytes.len() as i32, bytes.as_ptr().cast());
            }
            Reference(array, PhantomData)
        }
    }

    /// Appends the elements `from..to`. If they are out of bounds it appends zeros, and leaves an exception pending.
    pub fn append_ints(self, array: &Reference<Ints>, from: i32, to: i32, words: &mut Vec<u32>) {
        if array.0.is_null() || to <= from {
            return;
        }
        let start = words.len();
        words.resize(start + to.abs_diff(from) as usize, 0);
        // SAFETY: the reference is a live int array, the JVM checks the bounds, and the buffer has that much room.
        unsafe {
            (self.functions().GetIntArrayRegion)(self.0, array.0, from, to - from, words[start..].as_mut_ptr().cast())
        };
    }

    /// Defines a class in the boot loader, which alone may define classes in `java.lang`. A failure is left pending.
    pub fn define_boot_class(self, bytes: &[u8]) -> Reference<'call, Class> {
        let define = self.functions().DefineClass;
        // SAFETY: the pointer and length are those of `bytes`; a null name and a null loader are allowed.
        Reference(
            unsafe { define(self.0, std::ptr::null(), null_mut(), bytes.as_ptr().cast(), bytes.len() as i32) },
            PhantomData,
        )
    }

    /// # Safety
    /// Each function must have the signature that its descriptor gives it.
    pub unsafe fn register(self, class: &Reference<Class>, methods: &[(&CStr, &CStr, *const ())]) {
        let method = |&(name, descriptor, function): &(&CStr, &CStr, *const ())| JNINativeMethod {
            name: name.as_ptr().cast_mut(),
            signature: descriptor.as_ptr().cast_mut(),
            fnPtr: function.cast_mut().cast(),
        };
        let methods: Vec<_> = methods.iter().map(method).collect();
        // SAFETY: the class is live, the JVM only reads the strings, and the caller vouches for the functions.
        unsafe { (self.functions().RegisterNatives)(self.0, class.0, methods.as_ptr(), methods.len() as i32) };
    }

    /// Calls `static void method()` of a class of the boot loader. Returns whether it returned normally.
    pub fn call_static(self, class: &CStr, method: &CStr) -> bool {
        let functions = self.functions();
        // SAFETY: each step runs only if the one before gave a result, and the method takes no arguments.
        unsafe {
            let class: jclass = (functions.FindClass)(self.0, class.as_ptr());
            let id = if class.is_null() {
                null_mut()
            } else {
                (functions.GetStaticMethodID)(self.0, class, method.as_ptr(), c"()V".as_ptr())
            };
            if !id.is_null() {
                (functions.CallStaticVoidMethodA)(self.0, class, id, std::ptr::null());
            }
            let has_failed = (functions.ExceptionCheck)(self.0);
            (functions.ExceptionClear)(self.0);
            !has_failed
        }
    }

    pub fn vm(self) -> *mut JavaVM {
        let mut vm = null_mut();
        // SAFETY: the JVM writes one pointer.
        unsafe { (self.functions().GetJavaVM)(self.0, &mut vm) };
        vm
    }
}
