//! Warnings and progress, on standard error.

use difa_model::TestHeader;
use difa_suite::Listener;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::sync::Mutex;

pub static TERMINAL: Terminal = Terminal { bar: Mutex::new(None) };

pub struct Terminal {
    bar: Mutex<Option<(String, ProgressBar)>>,
}

impl Terminal {
    /// Work that failed leaves its bar behind.
    pub fn clear(&self) {
        self.progress("", 0, 0);
    }
}

impl Listener for Terminal {
    fn say(&self, line: &str) {
        eprintln!("{line}");
    }

    fn progress(&self, work: &str, done: u64, total: u64) {
        let mut shown = self.bar.lock().expect("no reporter panicked");
        shown.take_if(|(shown_work, _)| done >= total || *shown_work != work);
        if done < total {
            shown.get_or_insert_with(|| (work.to_owned(), progress_bar(work, total))).1.set_position(done);
        }
    }
}

/// A bar on standard error, drawn only on a terminal and cleared when dropped.
pub fn progress_bar(work: &str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {eta}").expect("the template is valid");
    ProgressBar::new(total).with_style(style).with_message(work.to_owned()).with_finish(ProgressFinish::AndClear)
}

/// For a command that reads one test.
pub fn warn_of_gaps(header: &TestHeader) {
    if let Some(reason) = &header.incomplete {
        eprintln!("warning: this profile is incomplete: {reason}");
    }
    for method in &header.untraced {
        eprintln!("warning: {} was not traced: {}", method.name, method.reason);
    }
}
