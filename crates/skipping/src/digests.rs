//! Digests by which to tell that nothing has changed.

use difa_protocol::Execution;
use std::hash::Hash;
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

pub fn digest(value: &(impl Hash + ?Sized)) -> u128 {
    let mut digest = Xxh3::new();
    value.hash(&mut digest);
    digest.digest128()
}

/// Its settings, and the names and contents of all its files. One that cannot be read counts as missing.
pub fn of_execution(execution: &Execution) -> u128 {
    let mut digest = Xxh3::new();
    (&execution.settings, std::env::var_os("JAVA_TOOL_OPTIONS")).hash(&mut digest);
    for (_, path) in execution.files.iter().enumerate().filter(|(at, path)| !execution.files[..*at].contains(path)) {
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().flatten() {
            let contents = entry.file_type().is_file().then(|| std::fs::read(entry.path()).ok());
            (entry.path(), contents).hash(&mut digest);
        }
    }
    digest.digest128()
}
