//! An expensive start that several tests share: the first to ask makes it, and each works on a copy or only reads it.

use super::cores::{free_core, take_core};
use super::{Workspace, files_under};
use std::cell::Cell;
use std::io::Write;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Once, OnceLock};
use std::time::SystemTime;

/// Like `LazyLock`, but a test that waits frees its core, and each test is told why the making failed.
pub struct Shared<T> {
    make: fn() -> T,
    slot: Slot<T>,
}

impl<T> Shared<T> {
    pub const fn new(make: fn() -> T) -> Self {
        Self { make, slot: Slot::new() }
    }
}

impl<T> std::ops::Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.slot.get_or_make(self.make)
    }
}

pub struct Slot<T> {
    is_claimed: AtomicBool,
    value: OnceLock<Result<T, String>>,
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Slot<T> {
    const fn new() -> Self {
        Self { is_claimed: AtomicBool::new(false), value: OnceLock::new() }
    }

    pub fn get_or_make(&self, make: impl FnOnce() -> T) -> &T {
        if !self.is_claimed.swap(true, Ordering::Relaxed) {
            take_core();
            self.value.get_or_init(|| caught(make));
        } else if self.value.get().is_none() {
            free_core();
        }
        self.value.wait().as_ref().unwrap_or_else(|failure| panic!("a shared start {failure}"))
    }
}

/// Gives a panic as its place and its message, for another test to report.
pub fn caught<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    thread_local!(static LAST_PANIC: Cell<String> = const { Cell::new(String::new()) });
    static HOOK: Once = Once::new();
    // Only a hook learns the place.
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            LAST_PANIC.set(panic.to_string());
            usual(panic);
        }));
    });
    std::panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| LAST_PANIC.take())
}

/// A folder's files, in memory. A static is never dropped, so a [`Workspace`] in one would stay on the disk.
pub struct Snapshot(Vec<(PathBuf, Vec<u8>, SystemTime)>);

impl Snapshot {
    pub fn of(folder: &Path) -> Self {
        let read = |file: PathBuf| {
            let modified = file.metadata().unwrap().modified().unwrap();
            (file.strip_prefix(folder).unwrap().to_owned(), std::fs::read(&file).unwrap(), modified)
        };
        Self(files_under(folder).into_iter().map(read).collect())
    }

    pub fn write_into(&self, folder: &Path) {
        for (relative, bytes, modified) in &self.0 {
            let path = folder.join(relative);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            let mut file = std::fs::File::create(path).unwrap();
            file.write_all(bytes).unwrap();
            file.set_modified(*modified).unwrap();
        }
    }

    /// In a new folder, as when CI restores a store into another checkout.
    pub fn restore(&self) -> Workspace {
        let workspace = Workspace::new();
        self.write_into(&workspace.path(""));
        workspace
    }
}

impl Workspace {
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.path(""))
    }
}
