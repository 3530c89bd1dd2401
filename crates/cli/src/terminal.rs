//! Warnings and progress, on standard error.

use difa_model::{TestHeader, counted};
use difa_selection::suite::Listener;
use difa_sources::{Edit, Recompiled};
use difa_store::Store;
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

    /// A line for the sources that cannot be the profiled ones, and one for those that may not be.
    pub fn tell_of_edits(&self, edits: &[Edit]) {
        let (certain, possible): (Vec<_>, Vec<_>) = edits.iter().partition(|edit| edit.is_certain);
        let summary = |edits: &[&Edit]| match edits.len() - 1 {
            0 => edits[0].to_string(),
            others => format!("{}. The same goes for {}", edits[0], counted(others, "other file")),
        };
        if !certain.is_empty() {
            self.warn(&format!("{}. Record again, or name the profiled sources with --source", summary(&certain)));
        }
        if !possible.is_empty() {
            self.note(&summary(&possible));
        }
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

/// For a command that answers from these tests' profiles.
pub fn warn_of_recompiling(store: &Store, tests: &[&TestHeader]) -> Option<Recompiled> {
    let recompiled = difa_sources::recompiled(store, tests, &std::env::current_dir().ok()?)?;
    TERMINAL.warn(&recompiled.to_string());
    Some(recompiled)
}
