//! Applies a [`Packager`] to files and folders on disk.

use crate::ahead_of_time::archive::{ArchiveError, FileKind, MAX_JAR_BYTES, Packager};
use anyhow::{Context, Result, bail};
use std::fs::{self, File};
use std::io::{BufReader, BufWriter};
use std::path::Path;
use walkdir::WalkDir;

impl Packager {
    /// Instruments a class file, a folder or a jar.
    pub fn path(&mut self, input: &Path, output: &Path) -> Result<()> {
        let absolute = std::path::absolute(output)?;
        let cannot_write = || format!("cannot write {}", output.display());
        // Nothing reaches the output until all of the input has been accepted.
        let beside = absolute.parent().with_context(cannot_write)?;
        let staging =
            fs::create_dir_all(beside).and_then(|()| tempfile::tempdir_in(beside)).with_context(cannot_write)?;
        let mut staged = Vec::new();
        for entry in WalkDir::new(input).follow_links(true).sort_by_file_name() {
            let entry = entry?;
            let relative = entry.path().strip_prefix(input)?;
            let (target, kind) = match entry.depth() {
                0 if FileKind::of(&dunce::canonicalize(input)?.to_string_lossy()) == FileKind::Class => {
                    (absolute.clone(), FileKind::Class)
                }
                0 => (absolute.clone(), FileKind::Jar),
                _ => (absolute.join(relative), FileKind::of(&relative.to_string_lossy())),
            };
            let file = (!entry.file_type().is_dir()).then(|| staging.path().join(staged.len().to_string()));
            if let Some(file) = &file {
                convert(self, kind, entry.path(), file)
                    .with_context(|| format!("cannot instrument {}", entry.path().display()))?;
            }
            staged.push((file, target));
        }
        if self.classes == 0 && self.untraced.is_empty() {
            bail!("{} holds no class files: name the compiler's output, or a jar", input.display());
        }
        for (file, target) in staged {
            let placed = file.map_or_else(|| fs::create_dir_all(&target), |file| fs::rename(file, &target));
            placed.with_context(|| format!("cannot write {}", target.display()))?;
        }
        Ok(())
    }
}

fn convert(packager: &mut Packager, kind: FileKind, from: &Path, to: &Path) -> Result<()> {
    // Reading a pipe or a device might never end.
    if !from.is_file() {
        bail!("it is not a regular file");
    }
    match kind {
        FileKind::Class => fs::write(to, packager.class(File::open(from)?)?)?,
        // All of a file is searched before it is known to be no jar.
        FileKind::Jar if from.metadata()?.len() > MAX_JAR_BYTES => {
            bail!(ArchiveError::TooLarge { limit: MAX_JAR_BYTES, what: "a jar" })
        }
        FileKind::Jar => packager.jar(BufReader::new(File::open(from)?), BufWriter::new(File::create(to)?))?,
        FileKind::Signature | FileKind::Resource => drop(fs::copy(from, to)?),
    }
    Ok(())
}
