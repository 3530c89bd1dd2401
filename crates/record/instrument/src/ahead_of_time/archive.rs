//! Applies [`package`] to class files and jars, within limits that no real build comes near.

use crate::ahead_of_time::packaged::package;
use difa_classfile::{ClassFile, Error};
use difa_model::UntracedMethod;
use difa_trace::Detail;
use std::io::{Cursor, Read, Seek, Write};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

pub const MAX_CLASS_BYTES: u64 = 16 << 20;
const MAX_INNER_JAR_BYTES: u64 = 256 << 20;
/// For one outermost jar: its classes and inner jars as unpacked, and its resources as stored.
pub(crate) const MAX_JAR_BYTES: u64 = 2 << 30;
const MAX_NESTING: u32 = 3;

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error(transparent)]
    Class(#[from] Error),
    #[error("it is not a readable jar ({0})")]
    Jar(ZipError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it is past the limit of {} MiB for {what}", limit >> 20)]
    TooLarge { limit: u64, what: &'static str },
    #[error("it is past the limit of {MAX_NESTING} jars inside one another")]
    TooDeep,
    #[error("{}: {cause}", name.escape_debug())]
    InEntry { name: String, cause: Box<Self> },
}

impl From<ZipError> for ArchiveError {
    fn from(error: ZipError) -> Self {
        if let ZipError::Io(error) = error { Self::Io(error) } else { Self::Jar(error) }
    }
}

type Result<T> = std::result::Result<T, ArchiveError>;

/// What a file is, by its name with slashes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Class,
    Jar,
    Signature,
    Resource,
}

impl FileKind {
    pub fn of(name: &str) -> Self {
        let name = name.to_ascii_uppercase();
        let (folder, file) = name.rsplit_once('/').unwrap_or(("", &name));
        match file.rsplit_once('.').map(|(_, extension)| extension) {
            // macOS keeps a file's metadata under its name with this prefix.
            _ if file.starts_with("._") => Self::Resource,
            Some("CLASS") if file != "MODULE-INFO.CLASS" => Self::Class,
            Some("JAR" | "WAR" | "EAR") => Self::Jar,
            Some("SF" | "RSA" | "DSA" | "EC") if folder == "META-INF" => Self::Signature,
            _ if folder == "META-INF" && file.starts_with("SIG-") => Self::Signature,
            _ => Self::Resource,
        }
    }
}

/// Instruments, and keeps count.
pub struct Packager {
    detail: Detail,
    jar_bytes: u64,
    pub classes: usize,
    pub has_dropped_signatures: bool,
    pub untraced: Vec<UntracedMethod>,
}

impl Packager {
    pub fn new(detail: Detail) -> Self {
        Self { detail, jar_bytes: 0, classes: 0, has_dropped_signatures: false, untraced: Vec::new() }
    }

    pub fn class(&mut self, input: impl Read) -> Result<Vec<u8>> {
        let bytes = read_within(input, MAX_CLASS_BYTES, "a class")?;
        let class = ClassFile::parse(&bytes)?;
        match package(&class, self.detail) {
            Ok((packaged, untraced)) => {
                self.classes += 1;
                self.untraced.extend(untraced);
                Ok(packaged)
            }
            Err(Error::TooLarge(reason)) => {
                self.untraced
                    .push(UntracedMethod { name: crate::structure::names::dotted(class.name), reason: reason.into() });
                Ok(bytes)
            }
            Err(error) => Err(error.into()),
        }
    }

    pub fn jar(&mut self, input: impl Read + Seek, output: impl Write + Seek) -> Result<()> {
        self.jar_bytes = 0;
        self.jar_at(1, input, output)
    }

    fn jar_at(&mut self, depth: u32, input: impl Read + Seek, output: impl Write + Seek) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(ArchiveError::TooDeep);
        }
        let mut input = ZipArchive::new(input)?;
        let mut entries = Vec::new();
        for index in 0..input.len() {
            let entry = input.by_index_raw(index)?;
            let name = entry.name().to_owned();
            let kind = FileKind::of(&name);
            let size = if kind == FileKind::Resource { entry.compressed_size() } else { entry.size() };
            self.jar_bytes = self.jar_bytes.saturating_add(size);
            entries.push((name, kind));
        }
        if self.jar_bytes > MAX_JAR_BYTES {
            return Err(ArchiveError::TooLarge { limit: MAX_JAR_BYTES, what: "the contents of a jar" });
        }
        let mut output = ZipWriter::new(output);
        for (index, (name, kind)) in entries.into_iter().enumerate() {
            let copied = self.entry(depth, &mut input, index, kind, &mut output);
            copied.map_err(|error| ArchiveError::InEntry { name, cause: error.into() })?;
        }
        Ok(output.finish()?.flush()?)
    }

    fn entry(
        &mut self,
        depth: u32,
        input: &mut ZipArchive<impl Read + Seek>,
        index: usize,
        kind: FileKind,
        output: &mut ZipWriter<impl Write + Seek>,
    ) -> Result<()> {
        self.has_dropped_signatures |= kind == FileKind::Signature;
        match kind {
            FileKind::Signature => return Ok(()),
            FileKind::Resource => return Ok(output.raw_copy_file(input.by_index_raw(index)?)?),
            FileKind::Class | FileKind::Jar => {}
        }
        let entry = input.by_index(index)?;
        // Launchers such as Spring Boot's need an inner jar to stay uncompressed.
        let options = SimpleFileOptions::default()
            .compression_method(entry.compression())
            .last_modified_time(entry.last_modified().unwrap_or_default());
        let (name, size) = (entry.name().to_owned(), entry.size());
        let bytes = if kind == FileKind::Class {
            self.class(entry.take(size))?
        } else {
            let (inner, mut bytes) = (read_within(entry.take(size), MAX_INNER_JAR_BYTES, "an inner jar")?, Vec::new());
            self.jar_at(depth + 1, Cursor::new(inner), Cursor::new(&mut bytes))?;
            bytes
        };
        output.start_file(name, options)?;
        Ok(output.write_all(&bytes)?)
    }
}

fn read_within(input: impl Read, limit: u64, what: &'static str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(ArchiveError::TooLarge { limit, what }) } else { Ok(bytes) }
}
