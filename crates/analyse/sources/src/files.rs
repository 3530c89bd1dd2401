//! Paths within folders and jars.

pub use difa_project::{Files, is_hidden, saved_at};

/// Whether `path` is `tail`, or ends with a slash and `tail`.
pub fn ends_with_path(path: &str, tail: &str) -> bool {
    path.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with('/'))
}
