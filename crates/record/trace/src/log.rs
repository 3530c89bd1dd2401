//! The event log: one JVM's session and messages.
//!
//! `DIFALOG\n` and the version (a little-endian `u32`), then records. A record is its stored length and plain length
//! (`u32`s), the XXH3 of its stored bytes (`u64`), and those bytes: zstd of a kind byte and a body. Kind 0 is postcard
//! (the session and the version of its rules first, then messages) and kind 1 is a batch of events as little-endian words.

use crate::{ClassPlan, Detail, Message, Session};
use serde::{Serialize, de::DeserializeOwned};
use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

/// Of logs, and of the plans in instrumented classes.
pub const FORMAT_VERSION: u32 = 3;

const MAGIC: &[u8; 8] = b"DIFALOG\n";
const FILE_HEADER_BYTES: u64 = 12;
const RECORD_HEADER_BYTES: u64 = 16;
const MAX_RECORD_BYTES: u32 = 256 << 20;
/// Classes that load in parallel take their ids in one order, and may be logged in another.
const IDS_OUT_OF_ORDER: u64 = 1 << 22;
const MAX_IDS_PER_STEP: u64 = 1024;
const POSTCARD: u8 = 0;
const EVENTS: u8 = 1;

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("it is not an event log: logs come from `difa-profile run --log DIR`")]
    NotALog,
    #[error("it has format {0}, which is newer than this program reads: upgrade difa-profile")]
    Newer(u32),
    #[error("it is cut off")]
    CutOff,
    #[error("it is damaged ({0})")]
    Damaged(String),
    #[error(transparent)]
    Io(std::io::Error),
}

impl From<std::io::Error> for LogError {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == ErrorKind::UnexpectedEof { Self::CutOff } else { Self::Io(error) }
    }
}

/// How the name of this JVM's log ends.
pub fn log_name_ending(jvm: u64) -> String {
    format!("-{jvm:016x}.difalog")
}

pub struct LogWriter<W> {
    out: W,
    compressor: zstd::bulk::Compressor<'static>,
}

impl LogWriter<File> {
    /// Goes on after the last whole record of a dead JVM's log. `None` if it did not even write its session.
    pub fn reopen(path: &Path) -> std::io::Result<Option<Self>> {
        let mut out = File::options().read(true).write(true).open(path)?;
        let (length, mut end) = (out.metadata()?.len(), FILE_HEADER_BYTES);
        while end + RECORD_HEADER_BYTES <= length {
            let mut stored_length = [0; 4];
            out.seek(SeekFrom::Start(end))?;
            out.read_exact(&mut stored_length)?;
            let next = end + RECORD_HEADER_BYTES + u64::from(u32::from_le_bytes(stored_length));
            if next > length {
                break;
            }
            end = next;
        }
        if end == FILE_HEADER_BYTES {
            return Ok(None);
        }
        out.set_len(end)?;
        out.seek(SeekFrom::Start(end))?;
        Ok(Some(Self { out, compressor: zstd::bulk::Compressor::new(1)? }))
    }
}

impl<W: Write> LogWriter<W> {
    pub fn new(mut out: W, session: &Session) -> std::io::Result<Self> {
        out.write_all(&[&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat())?;
        let mut writer = Self { out, compressor: zstd::bulk::Compressor::new(1)? };
        writer.write_value(&(session, session.rules_version))?;
        Ok(writer)
    }

    /// Hands the whole record to the output at once, so that nothing waits in a buffer when the JVM dies.
    pub fn write(&mut self, message: &Message) -> std::io::Result<()> {
        let Message::Events(words) = message else { return self.write_value(message) };
        let mut plain = vec![EVENTS; 1 + 4 * words.len()];
        plain[1..].chunks_exact_mut(4).zip(words).for_each(|(bytes, word)| bytes.copy_from_slice(&word.to_le_bytes()));
        self.write_record(&plain)
    }

    fn write_value(&mut self, value: &impl Serialize) -> std::io::Result<()> {
        self.write_record(&postcard::to_extend(value, vec![POSTCARD]).map_err(std::io::Error::other)?)
    }

    fn write_record(&mut self, plain: &[u8]) -> std::io::Result<()> {
        let stored = self.compressor.compress(plain)?;
        let length =
            |bytes: &[u8]| u32::try_from(bytes.len()).map(u32::to_le_bytes).map_err(|_| ErrorKind::FileTooLarge);
        self.out.write_all(
            &[[length(&stored)?, length(plain)?].as_flattened(), &xxh3_64(&stored).to_le_bytes(), &stored].concat(),
        )
    }
}

pub struct LogReader<R> {
    input: R,
    detail: Detail,
    /// How many ids the plans so far could need. The collector keeps a table by id.
    id_allowance: u64,
}

impl<R: Read> LogReader<R> {
    pub fn open(input: R) -> Result<(Self, Session), LogError> {
        let mut reader = Self { input, detail: Detail::Calls, id_allowance: IDS_OUT_OF_ORDER };
        // A JVM that is killed as it starts leaves less than the magic number.
        if !MAGIC.starts_with(&reader.read_up_to(MAGIC.len() as u64)?) {
            return Err(LogError::NotALog);
        }
        let version = u32::from_le_bytes(reader.read_array()?);
        if version > FORMAT_VERSION {
            return Err(LogError::Newer(version));
        }
        let record = reader.read_record()?.ok_or(LogError::CutOff)?;
        // Each of the first two formats was only ever written under the rules of its own number.
        let (session, rules_version): (Session, u32) =
            if version <= 2 { (decode(&record)?, version) } else { decode(&record)? };
        reader.detail = session.detail;
        Ok((reader, Session { rules_version, ..session }))
    }

    /// `None` at the end of the log.
    pub fn read(&mut self) -> Result<Option<Message>, LogError> {
        let Some(plain) = self.read_record()? else { return Ok(None) };
        let message = match plain.split_first() {
            Some((&EVENTS, words)) => {
                Message::Events(words.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
            }
            _ => decode(&plain)?,
        };
        if let Message::Class { plan, first_id, .. } = &message {
            let malformed = |problem| format!("the plan of class {:?} is malformed: {problem}", plan.info.name);
            self.check(plan, *first_id).map_err(|problem| LogError::Damaged(malformed(problem)))?;
        }
        Ok(Some(message))
    }

    fn check(&mut self, plan: &ClassPlan, first_id: u32) -> Result<(), &'static str> {
        let steps: usize = plan.methods.iter().map(|method| 1 + method.steps.len() + method.handlers.len()).sum();
        self.id_allowance += MAX_IDS_PER_STEP * steps as u64;
        if u64::from(first_id) + u64::from(plan.id_count) > self.id_allowance {
            return Err("its ids are out of range");
        }
        plan.check(self.detail)
    }

    fn read_array<const N: usize>(&mut self) -> std::io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes).map(|()| bytes)
    }

    /// Allocates only as much as is really there.
    fn read_up_to(&mut self, length: u64) -> std::io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.input.by_ref().take(length).read_to_end(&mut bytes).map(|_| bytes)
    }

    fn read_record(&mut self) -> Result<Option<Vec<u8>>, LogError> {
        let stored_length = match &self.read_up_to(4)?[..] {
            [] => return Ok(None),
            bytes => u32::from_le_bytes(bytes.try_into().map_err(|_| LogError::CutOff)?),
        };
        let plain_length = u32::from_le_bytes(self.read_array()?);
        let checksum = u64::from_le_bytes(self.read_array()?);
        if stored_length.max(plain_length) > MAX_RECORD_BYTES {
            return Err(LogError::Damaged("a record is past the limit of 256 MiB".into()));
        }
        let stored = self.read_up_to(stored_length.into())?;
        if stored.len() < stored_length as usize {
            return Err(LogError::CutOff);
        }
        if xxh3_64(&stored) != checksum {
            return Err(LogError::Damaged("a record fails its checksum".into()));
        }
        let plain = zstd::bulk::decompress(&stored, plain_length as usize);
        plain.map(Some).map_err(|error| LogError::Damaged(error.to_string()))
    }
}

fn decode<T: DeserializeOwned>(plain: &[u8]) -> Result<T, LogError> {
    let Some((&POSTCARD, body)) = plain.split_first() else { return Err(LogError::Damaged("unknown record".into())) };
    postcard::from_bytes(body).map_err(|error| LogError::Damaged(error.to_string()))
}
