//! Lets only as many tests work as there are cores.
//!
//! `scripts/test` starts more threads than that. So while some tests wait for a start that they share, others take their
//! place, and yet no test with a time limit meets a crowded machine.

use std::cell::RefCell;
use std::sync::{Condvar, LazyLock, Mutex};

static FREE: LazyLock<Mutex<usize>> = LazyLock::new(|| Mutex::new(std::thread::available_parallelism().unwrap().get()));
static FREED: Condvar = Condvar::new();

struct Core;

impl Drop for Core {
    fn drop(&mut self) {
        *FREE.lock().unwrap() += 1;
        FREED.notify_one();
    }
}

thread_local! {
    /// Each test has its own thread, so its end frees the core.
    static HELD: RefCell<Option<Core>> = const { RefCell::new(None) };
}

/// Waits for a core, unless this test has one. A workspace does so by itself.
pub fn take_core() {
    if HELD.with_borrow(Option::is_none) {
        *FREED.wait_while(FREE.lock().unwrap(), |free| *free == 0).unwrap() -= 1;
        HELD.set(Some(Core));
    }
}

pub fn free_core() {
    HELD.set(None);
}
