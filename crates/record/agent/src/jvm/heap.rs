//! Finds the live instances of some classes, with JVMTI's tags.

use super::jni::{Env, Object, Reference};
use az::StrictAs;
use jni_sys::jobject;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null_mut;

const JVMTI_VERSION_1_1: i32 = 0x3001_0100;
const CAN_TAG_OBJECTS: [u32; 4] = [1, 0, 0, 0];
const ONLY_OF_TAGGED_CLASSES: i32 = 0x20;
const VISIT_OBJECTS: i32 = 0x100;

type Jvmti = *mut *const JvmtiFunctions;
type Visitor = extern "system" fn(i32, *const c_void, i64, i64, i64, &mut i64, *mut i64, i32, &mut Counts) -> i32;

/// Parts of JVMTI's function table, whose positions count from 1.
#[repr(C)]
struct JvmtiFunctions {
    positions_1_to_46: [usize; 46],
    deallocate: unsafe extern "system" fn(Jvmti, *mut jobject) -> i32,
    positions_48_to_106: [usize; 59],
    set_tag: unsafe extern "system" fn(Jvmti, jobject, i64) -> i32,
    positions_108_to_113: [usize; 6],
    get_objects_with_tags:
        unsafe extern "system" fn(Jvmti, i32, *const i64, &mut i32, &mut *mut jobject, *mut c_void) -> i32,
    follow_references: unsafe extern "system" fn(Jvmti, i32, jobject, jobject, &HeapCallbacks, *mut Counts) -> i32,
    positions_116_to_126: [usize; 11],
    dispose_environment: unsafe extern "system" fn(Jvmti) -> i32,
    positions_128_to_141: [usize; 14],
    add_capabilities: unsafe extern "system" fn(Jvmti, &[u32; 4]) -> i32,
}

#[repr(C)]
struct HeapCallbacks {
    on_object: usize,
    on_reference: Visitor,
    others: [usize; 14],
}

/// A class's tag is its position, from 1. Its instances get the negative of that.
struct Counts {
    by_class: Vec<u32>,
    most: u32,
}

extern "system" fn visit(
    _: i32,
    _: *const c_void,
    class_tag: i64,
    _: i64,
    _: i64,
    tag: &mut i64,
    _: *mut i64,
    _: i32,
    counts: &mut Counts,
) -> i32 {
    let count = usize::try_from(class_tag - 1).ok().and_then(|class| counts.by_class.get_mut(class));
    if let Some(count) = count.filter(|count| *tag == 0 && **count <= counts.most) {
        (*count, *tag) = (*count + 1, -class_tag);
    }
    VISIT_OBJECTS
}

impl<'call> Env<'call> {
    /// From an array of classes: an array of the instances of those that have at most `most`. Null if the JVM cannot tell.
    pub fn few_instances(self, classes: &Reference<Object>, most: u32) -> Reference<'call, Object> {
        let (vm, mut jvmti) = (self.vm(), null_mut());
        // SAFETY: `vm` is the running JVM, and the new environment is used only here.
        unsafe {
            if ((**vm).v1_2.GetEnv)(vm, &mut jvmti, JVMTI_VERSION_1_1) != 0 {
                return Reference::default();
            }
            let jvmti: Jvmti = jvmti.cast();
            let found = self.find_instances(jvmti, classes, most);
            ((**jvmti).dispose_environment)(jvmti);
            Reference(found.unwrap_or_default(), PhantomData)
        }
    }

    /// # Safety
    /// `jvmti` must be an environment that has no tags.
    unsafe fn find_instances(self, jvmti: Jvmti, classes: &Reference<Object>, most: u32) -> Option<jobject> {
        let mut counts = Counts { by_class: vec![0; self.length(classes)], most };
        let callbacks = HeapCallbacks { on_object: 0, on_reference: visit, others: [0; 14] };
        let has_worked = |error: i32| (error == 0).then_some(());
        // SAFETY: the positions and types are those of the JVMTI specification. Arrays are used within their lengths, and
        // `found` only between the call that fills it and the one that frees it.
        unsafe {
            let (functions, jni) = (&**jvmti, self.functions());
            has_worked((functions.add_capabilities)(jvmti, &CAN_TAG_OBJECTS))?;
            for index in 0..counts.by_class.len().strict_as() {
                let class = (jni.GetObjectArrayElement)(self.0, classes.0, index);
                (functions.set_tag)(jvmti, class, i64::from(index) + 1);
                (jni.DeleteLocalRef)(self.0, class);
            }
            let filter = ONLY_OF_TAGGED_CLASSES;
            has_worked((functions.follow_references)(jvmti, filter, null_mut(), null_mut(), &callbacks, &mut counts))?;
            let few = (1..).zip(&counts.by_class).filter(|(_, count)| (1..=most).contains(count));
            // The JVM refuses an empty list.
            let tags: Vec<i64> = few.map(|(tag, _): (i64, _)| -tag).chain([i64::MIN]).collect();
            let (mut count, mut found, length) = (0, null_mut(), tags.len().strict_as());
            has_worked((functions.get_objects_with_tags)(
                jvmti,
                length,
                tags.as_ptr(),
                &mut count,
                &mut found,
                null_mut(),
            ))?;
            let array =
                (jni.NewObjectArray)(self.0, count, (jni.FindClass)(self.0, c"java/lang/Object".as_ptr()), null_mut());
            for index in (0..count).filter(|_| !array.is_null()) {
                (jni.SetObjectArrayElement)(self.0, array, index, *found.add(index.strict_as()));
            }
            (functions.deallocate)(jvmti, found);
            Some(array)
        }
    }
}
