//! A thread's `DifaProbe`, as the native library reads and writes it. Only its own thread does so in Java.

use super::handles::{Global, Weak};
use super::jni::{Env, Ints, Object, Reference};
use az::StrictAs;
use jni_sys::{jfieldID, jmethodID};
use std::marker::PhantomData;
use std::sync::atomic::{Ordering, fence};

pub const LARGEST_BUFFER_WORDS: usize = 16 << 10;

static ZEROS: [i32; LARGEST_BUFFER_WORDS] = [0; LARGEST_BUFFER_WORDS];

pub enum ProbeObject {}

#[derive(Clone, Copy)]
pub struct ProbeFields {
    number: jfieldID,
    words: jfieldID,
    position: jfieldID,
    may_mark: jfieldID,
    released: jfieldID,
    counters: jfieldID,
    atomic_value: jfieldID,
    is_alive: jmethodID,
}

// SAFETY: ids hold on any thread for as long as their class is loaded, and these classes are the boot loader's.
unsafe impl Send for ProbeFields {}

impl ProbeFields {
    pub fn find(env: Env) -> Option<Self> {
        let functions = env.functions();
        // SAFETY: each look-up runs only if those before it found something, and so with no exception pending.
        unsafe {
            let class =
                |name: &std::ffi::CStr| Some((functions.FindClass)(env.0, name.as_ptr())).filter(|c| !c.is_null());
            let field = |class, name: &std::ffi::CStr, descriptor: &std::ffi::CStr| {
                Some((functions.GetFieldID)(env.0, class, name.as_ptr(), descriptor.as_ptr()))
                    .filter(|id| !id.is_null())
            };
            let (probe, thread) = (class(c"java/lang/DifaProbe")?, class(c"java/lang/Thread")?);
            Some(Self {
                number: field(probe, c"number", c"I")?,
                words: field(probe, c"words", c"[I")?,
                position: field(probe, c"position", c"I")?,
                may_mark: field(probe, c"mayMark", c"Z")?,
                released: field(probe, c"released", c"Ljava/util/concurrent/atomic/AtomicInteger;")?,
                counters: field(probe, c"counters", c"Ljava/lang/DifaThreadCounters;")?,
                atomic_value: field(class(c"java/util/concurrent/atomic/AtomicInteger")?, c"value", c"I")?,
                is_alive: Some((functions.GetMethodID)(env.0, thread, c"isAlive".as_ptr(), c"()Z".as_ptr()))
                    .filter(|id| !id.is_null())?,
            })
        }
    }
}

pub struct Probe {
    fields: ProbeFields,
    pub object: Global<ProbeObject>,
    pub thread: Weak,
    words: Global<Ints>,
    released: Global<Object>,
    pub capacity: usize,
}

impl Probe {
    /// Takes over a new probe of the current thread. `None` if the JVM has no room for the references.
    pub fn adopt(
        env: Env,
        fields: ProbeFields,
        (probe, thread): (&Reference<ProbeObject>, &Reference<Object>),
        number: u32,
    ) -> Option<Self> {
        let object = Global::new(env, probe)?;
        let functions = env.functions();
        // SAFETY: `object` is a `DifaProbe`, and each field has the type that `ProbeFields::find` asked for.
        let (words, released) = unsafe {
            (functions.SetIntField)(env.0, object.0, fields.number, number.cast_signed());
            let read = |field| (functions.GetObjectField)(env.0, object.0, field);
            (Reference(read(fields.words), PhantomData), Reference(read(fields.released), PhantomData))
        };
        Some(Self {
            fields,
            object,
            thread: Weak::new(env, thread)?,
            capacity: env.length(&words),
            words: Global::new(env, &words)?,
            released: Global::new(env, &released)?,
        })
    }

    /// How far the thread has written. From another thread, the words before it may still read as zeros.
    pub fn position(&self, env: Env) -> usize {
        // SAFETY: the object is a `DifaProbe`, and the field is its `int`.
        let position = unsafe { (env.functions().GetIntField)(env.0, self.object.0, self.fields.position) };
        fence(Ordering::Acquire);
        position.cast_unsigned() as usize
    }

    /// How far a thread that may mark had written when it last released, read with acquire semantics.
    pub fn released(&self, env: Env) -> usize {
        // SAFETY: the object is an `AtomicInteger`, and the field is its `int`.
        let released = unsafe { (env.functions().GetIntField)(env.0, self.released.0, self.fields.atomic_value) };
        fence(Ordering::Acquire);
        released.cast_unsigned() as usize
    }

    pub fn set_may_mark(&self, env: Env, may_mark: bool) {
        // SAFETY: the object is a `DifaProbe`, and the field is its `boolean`.
        unsafe { (env.functions().SetBooleanField)(env.0, self.object.0, self.fields.may_mark, may_mark) }
    }

    pub fn append_words(&self, env: Env, range: std::ops::Range<usize>, words: &mut Vec<u32>) {
        let (start, length) = (words.len(), range.end.min(self.capacity).saturating_sub(range.start));
        words.reserve(length);
        let into = words.spare_capacity_mut().as_mut_ptr().cast();
        // SAFETY: the array is a live `int[]` that holds the range, so the call fills that much of the spare room.
        unsafe {
            (env.functions().GetIntArrayRegion)(env.0, self.words.0, range.start.strict_as(), length.strict_as(), into);
            words.set_len(start + length);
        }
    }

    /// Gives the current thread a buffer of zeros: of `capacity` words if the heap has room, or else as before.
    pub fn empty(&mut self, env: Env, capacity: usize) {
        let functions = env.functions();
        let larger = (capacity > self.capacity).then(|| Global::new(env, &env.new_ints(capacity))).flatten();
        // SAFETY: each field is of its object's class and gets a value of its type, and the zeros fit the array.
        unsafe {
            if let Some(larger) = larger {
                (functions.SetObjectField)(env.0, self.object.0, self.fields.words, larger.0);
                std::mem::replace(&mut self.words, larger).delete(env);
                self.capacity = capacity;
            } else {
                let zeros = &ZEROS[..self.capacity];
                (functions.SetIntArrayRegion)(env.0, self.words.0, 0, zeros.len().strict_as(), zeros.as_ptr());
            }
            (functions.SetIntField)(env.0, self.object.0, self.fields.position, 0);
            (functions.SetIntField)(env.0, self.released.0, self.fields.atomic_value, 0);
        }
    }

    /// If so, all that the thread wrote can be read (JLS 17.4.4).
    pub fn has_ended(&self, env: Env) -> bool {
        let thread = self.thread.local(env);
        if thread.0.is_null() {
            return true;
        }
        // SAFETY: the object is a live `Thread`, whose final method `isAlive` takes no arguments.
        let is_alive =
            unsafe { (env.functions().CallBooleanMethodA)(env.0, thread.0, self.fields.is_alive, std::ptr::null()) };
        let has_failed = env.clear_exception();
        env.delete(thread);
        !has_failed && !is_alive
    }

    /// For a thread that has ended. Java may still cache the probe, so it loses its arrays.
    pub fn delete(self, env: Env) {
        for field in [self.fields.words, self.fields.counters] {
            // SAFETY: the object is a `DifaProbe`, and the field is a reference.
            unsafe { (env.functions().SetObjectField)(env.0, self.object.0, field, std::ptr::null_mut()) };
        }
        self.object.delete(env);
        self.words.delete(env);
        self.released.delete(env);
        self.thread.delete(env);
    }
}
