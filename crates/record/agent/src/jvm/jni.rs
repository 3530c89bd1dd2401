//! The few JNI functions that the agent uses, made safe. They are called raw because they lie on the hot path.

use az::StrictAs;
use jni_sys::{JNIEnv, JNINativeInterface__1_2, JNINativeMethod, JavaVM, jobject};
use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr::null_mut;

/// The JNI environment of the current thread. It comes only from the JVM.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env<'call>(pub(super) *mut JNIEnv, PhantomData<&'call ()>);

/// A local reference, or null, to an object of the Java type that `T` stands for. It too comes only from the JVM.
#[repr(transparent)]
pub struct Reference<'call, T>(pub(super) jobject, pub(super) PhantomData<&'call T>);

pub enum Object {}
pub enum JavaString {}
pub enum Bytes {}
pub enum Ints {}
pub enum Longs {}
pub enum Class {}

impl<T> Default for Reference<'_, T> {
    fn default() -> Self {
        Self(null_mut(), PhantomData)
    }
}

impl<'call> Env<'call> {
    /// # Safety
    /// `raw` must be the current thread's, which must stay attached.
    pub(super) unsafe fn of_attached_thread(raw: *mut JNIEnv) -> Self {
        Self(raw, PhantomData)
    }

    pub(super) fn functions(self) -> &'call JNINativeInterface__1_2 {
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
            let mut units = vec![0; length.cast_unsigned() as usize];
            (self.functions().GetStringRegion)(self.0, string.0, 0, length, units.as_mut_ptr());
            Some(String::from_utf16_lossy(&units))
        }
    }

    /// Null if it is too long for Java.
    pub fn new_string(self, text: &str) -> Reference<'call, JavaString> {
        let units: Vec<u16> = text.encode_utf16().collect();
        let Ok(length) = units.len().try_into() else { return Reference::default() };
        // SAFETY: the pointer and length are those of `units`.
        Reference(unsafe { (self.functions().NewString)(self.0, units.as_ptr(), length) }, PhantomData)
    }

    pub(super) fn length<T>(self, array: &Reference<T>) -> usize {
        // SAFETY: callers pass only references to arrays.
        let length = if array.0.is_null() { 0 } else { unsafe { (self.functions().GetArrayLength)(self.0, array.0) } };
        length.cast_unsigned() as usize
    }

    pub fn bytes(self, array: &Reference<Bytes>) -> Vec<u8> {
        let mut bytes = vec![0u8; self.length(array)];
        if !bytes.is_empty() {
            let length = bytes.len().strict_as();
            // SAFETY: the reference is a live byte array, and the buffer has room for exactly its length.
            unsafe { (self.functions().GetByteArrayRegion)(self.0, array.0, 0, length, bytes.as_mut_ptr().cast()) };
        }
        bytes
    }

    /// Null if it is too long for Java; and, with an exception pending, if the heap is full.
    pub fn new_bytes(self, bytes: &[u8]) -> Reference<'call, Bytes> {
        let Ok(length) = bytes.len().try_into() else { return Reference::default() };
        // SAFETY: the new array is filled only if it was made, from a slice of its own length.
        unsafe {
            let array = (self.functions().NewByteArray)(self.0, length);
            if !array.is_null() {
                (self.functions().SetByteArrayRegion)(self.0, array, 0, length, bytes.as_ptr().cast());
            }
            Reference(array, PhantomData)
        }
    }

    /// Null if the heap is full. The program may have room enough without us, so it does not see the error.
    pub(super) fn new_ints(self, length: usize) -> Reference<'call, Ints> {
        // SAFETY: it takes any length.
        let array = unsafe { (self.functions().NewIntArray)(self.0, length.strict_as()) };
        self.clear_exception();
        Reference(array, PhantomData)
    }

    /// Returns whether there was one.
    pub(super) fn clear_exception(self) -> bool {
        // SAFETY: both may be called with an exception pending or without.
        unsafe {
            let is_pending = (self.functions().ExceptionCheck)(self.0);
            (self.functions().ExceptionClear)(self.0);
            is_pending
        }
    }

    /// For a reference that is made in a loop, as the others last until the native method returns.
    pub(super) fn delete<T>(self, reference: Reference<T>) {
        // SAFETY: the reference is local or null, and this is its last use.
        unsafe { (self.functions().DeleteLocalRef)(self.0, reference.0) }
    }

    /// Defines a class in the boot loader, which alone may define classes in `java.lang`. A failure is left pending.
    pub fn define_boot_class(self, bytes: &[u8]) -> Reference<'call, Class> {
        let (define, length) = (self.functions().DefineClass, bytes.len().strict_as());
        // SAFETY: the pointer and length are those of `bytes`; a null name and a null loader are allowed.
        Reference(unsafe { define(self.0, std::ptr::null(), null_mut(), bytes.as_ptr().cast(), length) }, PhantomData)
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
        unsafe { (self.functions().RegisterNatives)(self.0, class.0, methods.as_ptr(), methods.len().strict_as()) };
    }

    /// Calls a static method of the JDK, public or not, and drops what it throws.
    ///
    /// # Safety
    /// `call` gets the class and the method, and must pass and expect the types of the descriptor.
    pub(super) unsafe fn with_static_method<T>(
        self,
        [class, method, descriptor]: [&CStr; 3],
        call: impl FnOnce(jobject, jni_sys::jmethodID) -> T,
    ) -> Option<T> {
        let functions = self.functions();
        // SAFETY: each step runs only if the one before gave a result.
        let found = unsafe {
            Some((functions.FindClass)(self.0, class.as_ptr())).filter(|class| !class.is_null()).and_then(|class| {
                let id = (functions.GetStaticMethodID)(self.0, class, method.as_ptr(), descriptor.as_ptr());
                (!id.is_null()).then_some((class, id))
            })
        };
        let result = found.map(|(class, id)| call(class, id));
        if self.clear_exception() { None } else { result }
    }

    /// The JVM's own arguments from all sources, from Java 24 on. Asking its management beans would load many classes.
    pub fn arguments_since_java_24(self) -> Vec<String> {
        const JNI_VERSION_24: i32 = 24 << 16;
        let functions = self.functions();
        let method = [c"jdk/internal/misc/VM", c"getRuntimeArguments", c"()[Ljava/lang/String;"];
        // SAFETY: the method takes nothing and gives null or an array of strings, which is read within its length.
        unsafe {
            if (functions.GetVersion)(self.0) < JNI_VERSION_24 {
                return Vec::new();
            }
            let call = |class, id| (functions.CallStaticObjectMethodA)(self.0, class, id, std::ptr::null());
            let array: Reference<Object> =
                Reference(self.with_static_method(method, call).unwrap_or_default(), PhantomData);
            let read = |index| {
                let argument = Reference((functions.GetObjectArrayElement)(self.0, array.0, index), PhantomData);
                let text = self.string(&argument);
                self.delete(argument);
                text
            };
            (0..self.length(&array).strict_as()).filter_map(read).collect()
        }
    }

    pub fn vm(self) -> *mut JavaVM {
        let mut vm = null_mut();
        // SAFETY: the JVM writes one pointer.
        unsafe { (self.functions().GetJavaVM)(self.0, &mut vm) };
        vm
    }
}
