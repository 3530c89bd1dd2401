//! The files of a folder or of a jar, read alike.

use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use walkdir::{DirEntry, WalkDir};
use zip::ZipArchive;

/// No class or source file comes near this, and a damaged jar must not fill the memory.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// All of a file is searched before it is known to be no jar.
const MAX_JAR_BYTES: u64 = 2 << 30;

pub struct Files {
    root: PathBuf,
    archive: Option<ZipArchive<BufReader<File>>>,
    /// From the root, with slashes, sorted.
    pub names: Vec<String>,
}

impl Files {
    /// Lists a folder, a jar, or a single file whose name ends with `extension`.
    pub fn open(path: &Path, extension: &str) -> Result<Self> {
        let cannot_read = || format!("cannot read {}: name a folder or a jar", path.display());
        let mut files = Self { root: path.to_owned(), archive: None, names: Vec::new() };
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
            let archive = ZipArchive::new(file).with_context(cannot_read)?;
            files.names = archive.file_names().map(str::to_owned).collect();
            files.archive = Some(archive);
        }
        files.names.sort();
        Ok(files)
    }

    pub fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let mut read = || {
            let file: Box<dyn Read> = match &mut self.archive {
                Some(archive) => Box::new(archive.by_name(name)?),
                None => Box::new(File::open(self.root.join(name))?),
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

    fn add(&mut self, relative: &Path) {
        self.names.push(difa_model::with_slashes(relative));
    }
}

pub fn saved_at(file: &Path) -> Option<Duration> {
    file.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()
}

pub fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}
