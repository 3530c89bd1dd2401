//! Feeds any bytes to each reader, for the fuzzer and for the seeded tests. Each function says whether they were accepted.
//!
//! Checksums would stop nearly every mutation of a log or a store. So those inputs are also taken as *parts*, each a
//! two-byte length and a record or section, which are then compressed and given the right checksums.

use difa_instrument::{ClassFile, Packaged, Packager};
use difa_model::ProfileTypes;
use difa_recorder::{Recorder, Settings};
use difa_store::Store;
use difa_trace::{Detail, LogReader};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

pub type Target = fn(&[u8]) -> bool;

const LOG_HEAD: &[u8] = b"DIFALOG\n\x01\0\0\0";
const STORE_HEAD: &[u8] = b"DIFA\x01\0\0\0";
/// Stored length, plain length and checksum.
const ENTRY_BYTES: usize = 16;
const PACK_HEAD_BYTES: usize = 32;
const FIRST_NAME_LENGTH: usize = PACK_HEAD_BYTES + 4;
const FIRST_NAME: usize = PACK_HEAD_BYTES + 15;

/// Each target's name and function, and an input that it accepts.
pub fn targets(samples: &Path) -> [(&'static str, Target, Vec<u8>); 4] {
    let archive = std::fs::read(samples.join("instrumented.jar")).unwrap();
    let mut packaged = Vec::new();
    let mut entries = zip::ZipArchive::new(Cursor::new(archive)).unwrap();
    entries.by_name("Sample.class").unwrap().read_to_end(&mut packaged).unwrap();
    let original = Packaged::open(&ClassFile::parse(&packaged).unwrap(), Detail::Flows).unwrap().original;
    let nested = jar_of("lib/inner.jar", &jar_of("Sample.class", &original));

    let (events, mut records) = (std::fs::read(first_file(&samples.join("logs"))).unwrap(), Vec::new());
    let mut rest = &events[LOG_HEAD.len()..];
    while let Some((entry, later)) = rest.split_at_checked(ENTRY_BYTES) {
        rest = add_part(&mut records, entry, later);
    }
    let (test, mut sections) = (std::fs::read(first_file(&samples.join("store/tests"))).unwrap(), Vec::new());
    let (table, later) = test[STORE_HEAD.len() + 4..].split_at(ENTRY_BYTES * usize::from(test[STORE_HEAD.len()]));
    table.chunks(ENTRY_BYTES).fold(&later[8..], |rest, entry| add_part(&mut sections, entry, rest));
    [("class", class, original), ("jar", jar, nested), ("log", log, records), ("store", store, sections)]
}

pub fn class(bytes: &[u8]) -> bool {
    let Ok(class) = ClassFile::parse(bytes) else { return false };
    assert_eq!(class.write(&class.edit()).unwrap(), bytes);
    Packaged::open(&class, Detail::Flows);
    let _ = difa_instrument::instrument_after_jacoco(&class, &class, Detail::Branches);
    [Detail::Calls, Detail::Branches, Detail::Flows].into_iter().all(|detail| {
        let Ok(instrumented) = difa_instrument::instrument(&class, detail) else { return false };
        instrumented.plan.check(detail).expect("a plan that we make is one that we read");
        ClassFile::parse(&instrumented.link(1)).expect("a class that we write is one that we read");
        true
    })
}

pub fn jar(bytes: &[u8]) -> bool {
    Packager::new(Detail::Flows).jar(Cursor::new(bytes), Cursor::new(Vec::new())).is_ok()
}

pub fn log(bytes: &[u8]) -> bool {
    let records = sealed_parts(bytes).into_iter().flat_map(|(entry, stored)| [entry, stored]);
    replay(&[LOG_HEAD, bytes].concat());
    replay(&[LOG_HEAD.to_vec()].into_iter().chain(records).flatten().collect::<Vec<_>>())
}

fn replay(log: &[u8]) -> bool {
    let Ok((mut reader, session)) = LogReader::open(log) else { return false };
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings { types: session.types, memory_limit: 64 << 20, resume: false };
    let mut recorder = Recorder::new(session, Some(Store::open_or_create(folder.path()).unwrap()), settings);
    loop {
        match reader.read() {
            Ok(Some(message)) => recorder.accept(message, drop),
            ended => return ended.is_ok(),
        }
    }
}

pub fn store(bytes: &[u8]) -> bool {
    let (entries, sections): (Vec<_>, Vec<_>) = sealed_parts(bytes).into_iter().unzip();
    let table = [STORE_HEAD, &u32::try_from(entries.len()).unwrap().to_le_bytes(), &entries.concat()].concat();
    read_store(&[STORE_HEAD, bytes].concat());
    read_store(&[&table[..], &xxh3_64(&table).to_le_bytes(), &sections.concat()].concat())
}

/// Reads `file` as each kind of file that a store has, and as the start of a pack.
fn read_store(file: &[u8]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open_or_create(folder.path()).unwrap();
    store.save_test(&difa_model::TestHeader::new("t".to_owned(), ProfileTypes::FULL), &Default::default()).unwrap();
    store.save_class(&Default::default()).unwrap();
    store.save_setup(&[]).unwrap();
    for kind in ["tests", "classes", "setup"] {
        let pack = first_file(&folder.path().join(kind));
        let packed = std::fs::read(&pack).unwrap();
        let name = str::from_utf8(&packed[FIRST_NAME..][..packed[FIRST_NAME_LENGTH].into()]).unwrap();
        std::fs::write(&pack, [&packed[..PACK_HEAD_BYTES], file, &packed[PACK_HEAD_BYTES..]].concat()).unwrap();
        let _ = Store::open(folder.path()).map(|store| (store.list(), store.class(0), store.setup()));
        std::fs::remove_file(&pack).unwrap();
        std::fs::write(pack.with_file_name(name), file).unwrap();
    }
    let _ = (store.list(), store.class(0), store.setup());
    store.profile("t", ProfileTypes::FULL).is_ok()
}

fn first_file(folder: &Path) -> PathBuf {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).min().unwrap()
}

fn jar_of(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut jar = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    jar.start_file(name, stored).unwrap();
    std::io::Write::write_all(&mut jar, bytes).unwrap();
    jar.finish().unwrap().into_inner()
}

/// Unpacks the part at the start of `stored`, and gives what follows it.
fn add_part<'s>(parts: &mut Vec<u8>, entry: &[u8], stored: &'s [u8]) -> &'s [u8] {
    let (stored, rest) = stored.split_at(u32::from_le_bytes(*entry.first_chunk().unwrap()) as usize);
    let plain = zstd::bulk::decompress(stored, u16::MAX.into()).unwrap();
    parts.extend(u16::try_from(plain.len()).unwrap().to_le_bytes().into_iter().chain(plain));
    rest
}

/// Each part's entry and stored bytes.
fn sealed_parts(mut bytes: &[u8]) -> Vec<(Vec<u8>, Vec<u8>)> {
    let (mut parts, mut compressor) = (Vec::new(), zstd::bulk::Compressor::new(1).unwrap());
    while let Some((&length, rest)) = bytes.split_first_chunk() {
        let plain;
        (plain, bytes) = rest.split_at(rest.len().min(u16::from_le_bytes(length).into()));
        let stored = compressor.compress(plain).unwrap();
        let lengths = [stored.len(), plain.len()].map(|length| u32::try_from(length).unwrap().to_le_bytes());
        parts.push(([lengths.as_flattened(), &xxh3_64(&stored).to_le_bytes()].concat(), stored));
    }
    parts
}
