//! Lets this library stand in for `libjvm`, so that a JVM under a test's script gets the agent and prints no word of it.
//!
//! The launcher looks up these three functions. Each passes the call on to the library that it would have loaded.

use difa_protocol::{ARGUMENTS_VARIABLE, VM_VARIABLE, rules_out_agent};
use jni_sys::{JNI_ERR, JavaVMInitArgs, JavaVMOption};
use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::null_mut;

type Pointer = *mut c_void;

#[unsafe(no_mangle)]
extern "C" fn JNI_GetDefaultJavaVMInitArgs(arguments: Pointer) -> i32 {
    // SAFETY: that is the function's type in the JNI specification, and the caller has followed it too.
    unsafe { real::<extern "C" fn(Pointer) -> i32>(c"JNI_GetDefaultJavaVMInitArgs") }
        .map_or(JNI_ERR, |it| it(arguments))
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(vms: Pointer, room: i32, count: Pointer) -> i32 {
    // SAFETY: as above.
    let get = unsafe { real::<extern "C" fn(Pointer, i32, Pointer) -> i32>(c"JNI_GetCreatedJavaVMs") };
    get.map_or(JNI_ERR, |get| get(vms, room, count))
}

#[unsafe(no_mangle)]
extern "C" fn JNI_CreateJavaVM(vm: Pointer, env: Pointer, given: &JavaVMInitArgs) -> i32 {
    let ours = std::env::var_os(ARGUMENTS_VARIABLE).unwrap_or_default();
    let count = given.nOptions.try_into().unwrap_or_default();
    // SAFETY: the launcher's other thread only waits for this one, and its options are as many as it says, each a string.
    let (theirs, is_ruled_out) = unsafe {
        [ARGUMENTS_VARIABLE, VM_VARIABLE].into_iter().for_each(|name| std::env::remove_var(name));
        let theirs = if count == 0 { &[] } else { std::slice::from_raw_parts(given.options, count) };
        (theirs, theirs.iter().any(|it| rules_out_agent(&CStr::from_ptr(it.optionString).to_string_lossy())))
    };
    let takes_agent = !is_ruled_out && libraries().is_some_and(|folder| folder.join("libinstrument.so").exists());
    let ours =
        ours.as_bytes().split(|&byte| byte == b'\n').filter(|it| takes_agent && !it.is_empty()).flat_map(CString::new);
    let ours = ours.map(|text| JavaVMOption { optionString: text.into_raw(), extraInfo: null_mut() });
    let mut options: Vec<_> = ours.chain(theirs.iter().copied()).collect();
    let all =
        JavaVMInitArgs { nOptions: options.len().try_into().unwrap_or(0), options: options.as_mut_ptr(), ..*given };
    // SAFETY: as above.
    let create = unsafe { real::<extern "C" fn(Pointer, Pointer, &JavaVMInitArgs) -> i32>(c"JNI_CreateJavaVM") };
    create.map_or(JNI_ERR, |create| create(vm, env, &all))
}

/// # Safety
/// `Function` must be the type of a pointer to that function.
unsafe fn real<Function>(name: &CStr) -> Option<Function> {
    let path = CString::new(real_library()?.as_os_str().as_bytes()).ok()?;
    // SAFETY: both take strings, the library is never closed, and the caller vouches for the type.
    unsafe {
        let library =
            Some(libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL)).filter(|it| !it.is_null())?;
        Some(libc::dlsym(library, name.as_ptr())).filter(|it| !it.is_null()).map(|it| std::mem::transmute_copy(&it))
    }
}

/// The first line of `jvm.cfg` names the folder of the default one, as in `-server KNOWN`.
fn real_library() -> Option<PathBuf> {
    let folder = libraries()?;
    let list = std::fs::read_to_string(folder.join("jvm.cfg")).ok()?;
    let names = list.lines().filter_map(|line| line.strip_prefix('-')?.split_whitespace().next());
    names.map(|name| folder.join(name).join("libjvm.so")).find(|library| library.exists())
}

/// The JDK's folder of libraries. The launcher looks for it from its own file, and then from its library's.
fn libraries() -> Option<PathBuf> {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let library = maps.lines().find(|line| line.ends_with("/libjli.so")).and_then(|it| Some(&it[it.find('/')?..]));
    let files = Vec::from_iter(std::env::current_exe().into_iter().chain(library.map(PathBuf::from)));
    let homes = files.iter().flat_map(|file| file.ancestors().skip(2).take(3));
    let folders = homes.flat_map(|home| [home.join("lib"), home.join("jre/lib")]);
    // Java 8 has a folder for the processor within that.
    let with_inner = |folder: PathBuf| {
        let inner = std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
        [folder].into_iter().chain(inner)
    };
    folders.flat_map(with_inner).find(|folder| folder.join("libjava.so").exists())
}
