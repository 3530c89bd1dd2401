//! A file that holds many small entries, and only ever grows until it is replaced whole.
//!
//! Its head is `DIFAPACK`, a random generation, the length that counts, and an XXH3 of those. A writer adds a record past
//! that length and then raises it, so one that is killed leaves nothing behind. A record is `DIFR`, the lengths of its
//! name and value, its time in seconds, the name, an XXH3 of all that, and the value. The last record of a name counts,
//! and one without a value removes it. Numbers are little-endian.

use crate::Result;
use crate::error::InFile;
use crate::files::{remove_if_present, write_atomically};
use az::StrictAs;
use rustc_hash::FxHashMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8; 8] = b"DIFAPACK";
const HEAD_BYTES: usize = 32;
const RECORD_MAGIC: &[u8; 4] = b"DIFR";
/// Up to the name.
const RECORD_START_BYTES: usize = 15;
/// The value of the entry that stands for a stretch which cannot be read. It is no container, so it stays damaged.
const UNREADABLE: &[u8] = b"?";
const UNREADABLE_PREFIX: &str = "unreadable-";

/// Whether the name is that of such an entry, which may be in any pack.
pub fn is_unreadable(name: &str) -> bool {
    name.starts_with(UNREADABLE_PREFIX)
}

pub struct Pack {
    path: PathBuf,
    index: Index,
}

#[derive(Default)]
struct Index {
    generation: u64,
    /// How far the file has been read.
    end: u64,
    records: FxHashMap<String, Record>,
    has_replaced_records: bool,
    is_damaged: bool,
}

#[derive(Clone, Copy)]
pub struct Record {
    /// Of its value. `None` for a stretch that cannot be read.
    offset: Option<u64>,
    length: u32,
    /// In seconds since the Unix epoch.
    pub saved_at: u64,
}

impl Record {
    pub fn value(self, mut file: &File) -> io::Result<Vec<u8>> {
        let Some(offset) = self.offset else { return Ok(UNREADABLE.to_vec()) };
        let mut value = vec![0; self.length as usize];
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut value)).map(|()| value)
    }
}

impl Pack {
    pub fn new(path: PathBuf) -> Self {
        Self { path, index: Index::default() }
    }

    /// Reads what has been added, and gives the file that the records now refer to, if there is one. Unless writers are
    /// kept out, a head may be seen half written, and one that is unsound is an error and not yet damage.
    pub fn refresh(&mut self, are_writers_out: bool) -> Result<Option<File>> {
        self.open(File::options().read(true), are_writers_out)
    }

    pub fn has_replaced_records(&self) -> bool {
        self.index.has_replaced_records
    }

    pub fn records(&self) -> &FxHashMap<String, Record> {
        &self.index.records
    }

    /// The caller keeps other writers out, here and in [`Self::compact`]. An empty value removes the name.
    pub fn add(&mut self, name: &str, value: &[u8], saved_at: u64) -> Result<()> {
        let record = encode(name, value, saved_at).in_file(&self.path)?;
        let file = self.open(File::options().read(true).write(true), true)?;
        let Some(mut file) = file.filter(|_| !self.index.is_damaged) else { return self.rewrite(&record) };
        let (start, end) = (self.index.end, self.index.end + record.len() as u64);
        for (offset, bytes) in [(start, &record), (0, &head(self.index.generation, end))] {
            file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes)).in_file(&self.path)?;
        }
        let offset = Some(end - value.len() as u64);
        self.index.insert(name.to_owned(), Record { offset, length: value.len().strict_as(), saved_at });
        self.index.end = end;
        Ok(())
    }

    /// Drops the records that later ones have replaced.
    pub fn compact(&mut self) -> Result<()> {
        self.rewrite(&[])
    }

    fn rewrite(&mut self, more: &[u8]) -> Result<()> {
        let mut bytes = vec![0; HEAD_BYTES];
        if let Some(file) = self.refresh(true)? {
            let mut records = Vec::from_iter(&self.index.records);
            records.sort_by_key(|(_, record)| record.offset);
            for (name, record) in records {
                let encoded = record.value(&file).and_then(|value| encode(name, &value, record.saved_at));
                bytes.extend(encoded.in_file(&self.path)?);
            }
        }
        bytes.extend(more);
        let head = head(RandomState::new().hash_one(std::process::id()), bytes.len() as u64);
        bytes[..head.len()].copy_from_slice(&head);
        if bytes.len() == head.len() { remove_if_present(&self.path) } else { write_atomically(&self.path, &bytes) }
    }

    fn open(&mut self, options: &std::fs::OpenOptions, are_writers_out: bool) -> Result<Option<File>> {
        match options.open(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.index = Index::default();
                Ok(None)
            }
            file => {
                let file = file.in_file(&self.path)?;
                self.index.catch_up(&file, are_writers_out).in_file(&self.path).map(|()| Some(file))
            }
        }
    }
}

impl Index {
    fn catch_up(&mut self, file: &File, are_writers_out: bool) -> io::Result<()> {
        let head = read_head(file)?;
        if head.is_none() && !are_writers_out {
            return Err(ErrorKind::InvalidData.into());
        }
        let length = file.metadata()?.len();
        let (generation, end) = head.unwrap_or((0, length));
        if self.end == 0 || generation != self.generation || end.min(length) < self.end {
            *self = Self { generation, end: HEAD_BYTES as u64, ..Self::default() };
        }
        let mut reader = BufReader::new(file);
        if self.end < end.min(length) {
            reader.seek(SeekFrom::Start(self.end))?;
        }
        let mut is_in_damage = false;
        while self.end < end.min(length) {
            if let Some((name, record)) = read_record(&mut reader, self.end, end.min(length))? {
                self.end = record.offset.unwrap_or_default() + u64::from(record.length);
                self.insert(name, record);
                reader.seek_relative(record.length.into())?;
                is_in_damage = false;
            } else {
                if !std::mem::replace(&mut is_in_damage, true) {
                    self.note_damage();
                }
                self.end += 1;
                reader.seek(SeekFrom::Start(self.end))?;
            }
        }
        if (head.is_none() || length < end) && !self.is_damaged {
            self.note_damage();
        }
        Ok(())
    }

    fn insert(&mut self, name: String, record: Record) {
        let earlier = if record.length == 0 { self.records.remove(&name) } else { self.records.insert(name, record) };
        self.has_replaced_records |= earlier.is_some() || record.length == 0;
    }

    /// It is not known whose records lay here, so the stretch becomes an entry of its own.
    fn note_damage(&mut self) {
        self.is_damaged = true;
        let name = format!("{UNREADABLE_PREFIX}{:016x}", self.generation ^ self.end);
        self.records.insert(name, Record { offset: None, length: 1, saved_at: 0 });
    }
}

fn head(generation: u64, end: u64) -> Vec<u8> {
    let start = [*MAGIC, generation.to_le_bytes(), end.to_le_bytes()].concat();
    [&start[..], &xxh3_64(&start).to_le_bytes()].concat()
}

/// The generation and the length.
fn read_head(mut file: &File) -> io::Result<Option<(u64, u64)>> {
    let mut bytes = [0; HEAD_BYTES];
    match file.rewind().and_then(|()| file.read_exact(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
        read => read?,
    }
    let [generation, end] = [1, 2].map(|word| u64::from_le_bytes(bytes.as_chunks().0[word]));
    Ok((head(generation, end) == bytes).then_some((generation, end)))
}

/// The value has under 64 KiB. The name may be that of any file in a store that is merged.
fn encode(name: &str, value: &[u8], saved_at: u64) -> io::Result<Vec<u8>> {
    let name_length = [u8::try_from(name.len()).map_err(|_| ErrorKind::InvalidFilename)?];
    let length = value.len().strict_as::<u16>().to_le_bytes();
    let start = [RECORD_MAGIC, &name_length[..], &length, &saved_at.to_le_bytes(), name.as_bytes()].concat();
    Ok([&start[..], &xxh3_64(&start).to_le_bytes(), value].concat())
}

/// Reads up to the value of the record at `start`. `None` unless a sound one starts there, and ends by `end`.
fn read_record(reader: &mut impl Read, start: u64, end: u64) -> io::Result<Option<(String, Record)>> {
    let mut fixed = [0; RECORD_START_BYTES];
    if start + fixed.len() as u64 > end {
        return Ok(None);
    }
    reader.read_exact(&mut fixed)?;
    let [a, b, c, d, name_length, low, high, saved_at @ ..] = fixed;
    let (mut name, mut checksum, length) = (vec![0; name_length.into()], [0; 8], u16::from_le_bytes([low, high]));
    let offset = start + (fixed.len() + name.len() + checksum.len()) as u64;
    if [a, b, c, d] != *RECORD_MAGIC || offset + u64::from(length) > end {
        return Ok(None);
    }
    reader.read_exact(&mut name).and_then(|()| reader.read_exact(&mut checksum))?;
    let is_sound = xxh3_64(&[&fixed[..], &name].concat()) == u64::from_le_bytes(checksum);
    let record = Record { offset: Some(offset), length: length.into(), saved_at: u64::from_le_bytes(saved_at) };
    Ok(String::from_utf8(name).ok().filter(|name| is_sound && crate::files::is_plain(name)).map(|name| (name, record)))
}
