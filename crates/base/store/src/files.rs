//! Names, lists and writes a store's files, in ways that hold on every system.

use crate::Result;
use crate::error::InFile;
use std::ffi::OsStr;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tempfile::TempPath;
use xxhash_rust::xxh3::xxh3_128;

const TEMPORARY_PREFIX: &str = ".tmp";
/// How long a reader or a virus scanner may keep a file from being replaced.
const PATIENCE: Duration = Duration::from_secs(10);
const ERROR_SHARING_VIOLATION: i32 = 32;

/// The hash makes it unique; the end of the name lets a person tell whose file it is, even when it is damaged.
fn file_name(test: &str) -> String {
    let tail = &test.as_bytes()[test.len().saturating_sub(80)..];
    let plain = |&byte: &u8| if byte.is_ascii_alphanumeric() || b".-#".contains(&byte) { byte as char } else { '_' };
    format!("{:032x}-{}", xxh3_128(test.as_bytes()), tail.iter().map(plain).collect::<String>())
}

/// Windows drops the dots at the end of a name, so only a file that is there already has any.
pub fn name_of_test(folder: &Path, test: &str) -> String {
    let name = file_name(test);
    let is_as_named = !name.ends_with('.') || folder.join(&name).exists();
    if is_as_named { name } else { name.trim_end_matches('.').to_owned() }
}

/// Whether it could be an entry's name, and so leads to no other folder.
pub fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric()) && !name.contains(['/', '\\', ':', '\0'])
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Such as the lock, and files that are still being written.
pub fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// The finished files of a folder, sorted. A folder that nothing was saved in yet does not exist.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match std::fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.in_file(folder)?,
    };
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry.in_file(folder)?;
        if !is_hidden(&entry.file_name()) {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

pub fn remove_if_present(path: &Path) -> Result<()> {
    match once_free(|| std::fs::remove_file(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.in_file(path),
    }
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(prepared(path, bytes)?, path)
}

/// Writes the bytes beside `path`.
pub fn prepared(path: &Path, bytes: &[u8]) -> Result<TempPath> {
    let folder = path.parent().expect("store files are in a folder");
    std::fs::create_dir_all(folder).in_file(folder)?;
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut file = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, create).in_file(path)?;
    file.as_file_mut().write_all(bytes).in_file(path)?;
    Ok(file.into_temp_path())
}

pub fn replace(mut written: TempPath, path: &Path) -> Result<()> {
    // Unlike `persist`, this replaces an open file wherever Windows can.
    once_free(|| std::fs::rename(&written, path)).in_file(path)?;
    written.disable_cleanup(true);
    Ok(())
}

/// On Windows, a change may be refused for as long as another process has the file open.
fn once_free(change: impl Fn() -> std::io::Result<()>) -> std::io::Result<()> {
    let is_in_use = |error: &std::io::Error| {
        error.kind() == ErrorKind::PermissionDenied || error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)
    };
    let start = Instant::now();
    loop {
        match change() {
            Err(error) if cfg!(windows) && is_in_use(&error) && start.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(10))
            }
            result => return result,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_test_has_a_file_of_its_own_that_windows_can_hold() {
        let folder = tempfile::tempdir().unwrap();
        let tests = ["a", "A", "CON", "nul.txt", "a:b*?<>|\"\\/", "ends.", "ends..", "ends "];
        let files = tests.map(|test| name_of_test(folder.path(), test));
        assert!(files.iter().all(|file| !file.ends_with(['.', ' ']) && !file.contains(|c| ":*?<>|\"\\".contains(c))));
        assert_eq!(std::collections::HashSet::from(files.map(|file| file.to_lowercase())).len(), tests.len());
    }

    #[test]
    fn a_file_that_ends_in_a_dot_is_still_found() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(file_name("ends."));
        std::fs::write(&file, "").unwrap();
        assert_eq!(folder.path().join(name_of_test(folder.path(), "ends.")), file);
    }
}
