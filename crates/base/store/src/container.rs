//! The layout of every entry in a store: sections that are checked and decompressed one at a time.
//!
//! `DIFA`, the version and the section count (little-endian `u32`s), then for each section its stored length, plain
//! length (`u32`s) and XXH3 (`u64`), then an XXH3 of all that, then the sections: postcard, compressed with zstd.

use crate::error::InFile;
use crate::{Result, StoreError};
use az::{SaturatingAs, StrictAs};
use serde::{Serialize, de::DeserializeOwned};
use std::cell::RefCell;
use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;
use zstd::bulk::{Compressor, Decompressor};

const FORMAT_VERSION: u32 = 1;
const MAGIC: &[u8; 4] = b"DIFA";
const MAX_SECTIONS: usize = 64;
const MAX_SECTION_BYTES: u32 = 2 << 30;
const PREAMBLE_BYTES: usize = 12;
const ENTRY_BYTES: usize = 16;

// Making a context costs more than a small section does.
thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(1).expect("1 is a level"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub struct Section {
    stored: Vec<u8>,
    plain_length: u32,
}

impl Section {
    pub fn of(value: &impl Serialize) -> Self {
        let plain = postcard::to_stdvec(value).expect("stored types serialise");
        let plain_length = plain.len().saturating_as();
        // Readers refuse such a section by its length alone.
        let kept = if plain_length > MAX_SECTION_BYTES { &[] } else { &plain[..] };
        let stored = COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(kept)).expect("compressing in memory cannot fail");
        Self { stored, plain_length }
    }
}

pub fn single(value: &impl Serialize) -> Vec<u8> {
    assemble(&[Section::of(value)])
}

pub fn assemble(sections: &[Section]) -> Vec<u8> {
    let mut bytes = [*MAGIC, FORMAT_VERSION.to_le_bytes(), sections.len().strict_as::<u32>().to_le_bytes()].concat();
    for section in sections {
        bytes.extend(section.stored.len().strict_as::<u32>().to_le_bytes());
        bytes.extend(section.plain_length.to_le_bytes());
        bytes.extend(xxh3_64(&section.stored).to_le_bytes());
    }
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    sections.iter().for_each(|section| bytes.extend(&section.stored));
    bytes
}

struct Entry {
    offset: u64,
    stored_length: u32,
    plain_length: u32,
    checksum: u64,
}

trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

pub struct Container {
    path: PathBuf,
    test: Option<String>,
    file: Box<dyn Source>,
    entries: Vec<Entry>,
}

impl Container {
    pub fn open(path: &Path) -> Result<Self> {
        Self::of(path, Box::new(File::open(path).in_file(path)?))
    }

    /// `path` only names it in messages.
    pub fn of_bytes(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        Self::of(path, Box::new(Cursor::new(bytes)))
    }

    fn of(path: &Path, file: Box<dyn Source>) -> Result<Self> {
        let mut container = Self { path: path.to_owned(), test: None, file, entries: Vec::new() };
        let mut head = Vec::new();
        let longest_head = PREAMBLE_BYTES + MAX_SECTIONS * ENTRY_BYTES + 8;
        head.reserve_exact(longest_head);
        (&mut container.file).take(longest_head as u64).read_to_end(&mut head).in_file(path)?;
        let word = |at: usize| head.get(at..at + 4).map(|bytes| u32::from_le_bytes(bytes.try_into().unwrap()));
        let long = |at: usize| Some(u64::from(word(at)?) | u64::from(word(at + 4)?) << 32);
        let (true, Some(version), Some(count)) = (head.starts_with(MAGIC), word(4), word(8)) else {
            return Err(container.damaged("it does not start as a store file does"));
        };
        let table_end = PREAMBLE_BYTES + count as usize * ENTRY_BYTES;
        if long(table_end).is_none_or(|checksum| checksum != xxh3_64(&head[..table_end])) {
            return Err(container.damaged("its table of contents fails its checksum"));
        }
        if version > FORMAT_VERSION {
            return Err(StoreError::Newer { path: path.to_owned(), version });
        }
        let mut offset = table_end as u64 + 8;
        for at in (PREAMBLE_BYTES..table_end).step_by(ENTRY_BYTES) {
            let (stored_length, plain_length) = (word(at).unwrap(), word(at + 4).unwrap());
            container.entries.push(Entry { offset, stored_length, plain_length, checksum: long(at + 8).unwrap() });
            offset += u64::from(stored_length);
        }
        if offset != container.file.seek(SeekFrom::End(0)).in_file(path)? {
            return Err(container.damaged("it is cut off or has grown"));
        }
        Ok(container)
    }

    /// Makes errors name the test and not its file.
    pub fn of_test(self, name: &str) -> Self {
        Self { test: Some(name.to_owned()), ..self }
    }

    pub fn section_count(&self) -> usize {
        self.entries.len()
    }

    /// A section as stored, with its checksum checked.
    pub fn section(&mut self, index: usize) -> Result<Section> {
        let entry = self.entries.get(index).ok_or_else(|| self.damaged("a section is missing"))?;
        let mut stored = vec![0; entry.stored_length as usize];
        self.file.seek(SeekFrom::Start(entry.offset)).in_file(&self.path)?;
        self.file.read_exact(&mut stored).in_file(&self.path)?;
        if xxh3_64(&stored) != entry.checksum {
            return Err(self.damaged("a section fails its checksum"));
        }
        Ok(Section { stored, plain_length: entry.plain_length })
    }

    /// All of it, once it has passed its checksums.
    pub fn checked_bytes(&mut self) -> Result<Vec<u8>> {
        let sections = (0..self.section_count()).map(|index| self.section(index));
        Ok(assemble(&sections.collect::<Result<Vec<_>>>()?))
    }

    pub fn check(&mut self) -> Result<()> {
        (0..self.section_count()).try_for_each(|index| self.section(index).map(drop))
    }

    pub fn read<T: DeserializeOwned>(&mut self, index: usize) -> Result<T> {
        let section = self.section(index)?;
        if section.plain_length > MAX_SECTION_BYTES {
            return Err(self.damaged("a section is past the limit of 2 GiB"));
        }
        let plain =
            DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(&section.stored, section.plain_length as usize));
        postcard::from_bytes(&plain.map_err(|error| self.damaged(error))?).map_err(|error| self.damaged(error))
    }

    pub fn damaged(&self, reason: impl ToString) -> StoreError {
        let reason = reason.to_string();
        match &self.test {
            Some(name) => StoreError::DamagedTest { name: name.clone(), reason },
            None => StoreError::Damaged { path: self.path.clone(), reason },
        }
    }
}
