//! The files of a folder or of a jar, read alike.

use super::nesting::{INSIDE, own_jars};
use anyhow::{Context, Result, ensure};
use difa_model::Checksum;
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::Xxh3;
use zip::ZipArchive;

/// No class or source file comes near this, and a damaged jar must not fill the memory.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// All of a file is searched before it is known to be no jar.
const MAX_JAR_BYTES: u64 = 2 << 30;

pub struct Files {
    root: PathBuf,
    archive: Option<ZipArchive<BufReader<File>>>,
    /// The project's own jars within the archive, whose entries count as the archive's.
    nested: HashMap<String, ZipArchive<Cursor<Vec<u8>>>>,
    /// From the root, with slashes, sorted.
    pub names: Vec<String>,
}

impl Files {
    /// Lists a folder, a jar, or a single file whose name ends with `extension`.
    pub fn open(path: &Path, extension: &str) -> Result<Self> {
        let cannot_read = || format!("cannot read {}: name a folder or a jar", path.display());
        let mut files = Self { root: path.to_owned(), archive: None, nested: HashMap::new(), names: Vec::new() };
        let metadata = path.metadata().with_context(cannot_read)?;
        ensure!(metadata.is_dir() || metadata.is_file(), cannot_read());
        if metadata.is_dir() {
            let is_visible = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry);
            for entry in WalkDir::new(path).follow_links(true).into_iter().filter_entry(is_visible) {
                match entry {
                    Ok(entry) if entry.file_type().is_file() => files.add(entry.path().strip_prefix(path)?),
                    Err(error) if error.loop_ancestor().is_none() => return Err(error).with_context(cannot_read),
                    _ => {}
                }
            }
        } else if let Some(name) = path.file_name().filter(|_| path.extension().is_some_and(|end| end == extension)) {
            files.root.pop();
            files.add(name.as_ref());
        } else {
            ensure!(metadata.len() <= MAX_JAR_BYTES, "{} is past the limit of 2 GiB for a jar", path.display());
            let file = BufReader::new(File::open(path).with_context(cannot_read)?);
            let mut archive = ZipArchive::new(file).with_context(cannot_read)?;
            files.names = archive.file_names().map(str::to_owned).collect();
            let nested = own_jars(&mut archive);
            files.archive = Some(archive);
            nested.into_iter().for_each(|jar| files.add_nested(jar));
        }
        files.names.sort();
        Ok(files)
    }

    pub fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let mut read = || {
            let nested = name.split_once(INSIDE).and_then(|(jar, entry)| Some((self.nested.get_mut(jar)?, entry)));
            let file: Box<dyn Read> = match (nested, &mut self.archive) {
                (Some((jar, entry)), _) => Box::new(jar.by_name(entry)?),
                (None, Some(archive)) => Box::new(archive.by_name(name)?),
                (None, None) => Box::new(File::open(self.root.join(name))?),
            };
            let mut bytes = Vec::new();
            file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is over {} MB", MAX_FILE_BYTES >> 20);
            Ok(bytes)
        };
        read().with_context(|| format!("cannot read {}", self.place(name)))
    }

    /// Since the Unix epoch. A jar's entries have no time to go by.
    pub fn saved_at(&self, name: &str) -> Option<Duration> {
        self.archive.is_none().then(|| saved_at(&self.root.join(name)))?
    }

    pub fn place(&self, name: &str) -> String {
        self.root.join(name).display().to_string()
    }

    /// Whether this entry is a jar whose own entries are listed.
    pub(crate) fn has_nested(&self, jar: &str) -> bool {
        self.nested.contains_key(jar)
    }

    /// One that cannot be read stays a plain file.
    fn add_nested(&mut self, name: String) {
        let Some(jar) = self.read(&name).ok().and_then(|bytes| ZipArchive::new(Cursor::new(bytes)).ok()) else {
            return;
        };
        self.names.retain(|it| *it != name);
        self.names.extend(jar.file_names().map(|entry| format!("{name}{INSIDE}{entry}")));
        self.nested.insert(name, jar);
    }

    fn add(&mut self, relative: &Path) {
        self.names.push(difa_model::with_slashes(relative));
    }
}

/// 0 if there is no such file.
pub fn digest_of_file(path: &Path) -> Checksum {
    let mut digest = Xxh3::new();
    // Opening a pipe could wait for ever.
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    file.and_then(|mut file| std::io::copy(&mut file, &mut digest).ok()).map_or(0, |_| digest.digest())
}

pub fn saved_at(file: &Path) -> Option<Duration> {
    file.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()
}

pub fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}
