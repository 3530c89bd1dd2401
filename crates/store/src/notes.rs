//! What is known of whole JVMs, and the class files of the builds that they ran.
//!
//! The files of a JVM in `notes` and `setup` start with its id. One that ends in order lists them in a last file, its
//! seal, so that a reader can tell whether any is lost.

use crate::container::{self, Container};
use crate::{CODE, NOTES, Result, SETUP, Store, files_in, remove_if_present, write_atomically};
use difa_model::{Checksum, Note, Setup};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

const SEAL: &str = "seal";

#[derive(Default)]
pub struct JvmRecord {
    pub notes: Vec<Note>,
    pub setups: Vec<Setup>,
    /// It ended in order, and all that it saved is here.
    pub is_whole: bool,
    /// Something that it saved is lost or cannot be read.
    pub is_damaged: bool,
}

impl Store {
    pub fn save_note(&self, jvm: u64, note: &Note) -> Result<()> {
        let bytes = container::single(note);
        write_atomically(&self.root.join(NOTES).join(format!("{jvm:016x}-{:016x}", xxh3_64(&bytes))), &bytes)
    }

    /// Says that the JVM has ended in order, and has saved everything.
    pub fn seal(&self, jvm: u64) -> Result<()> {
        let files = [files_in(&self.root.join(NOTES))?, files_in(&self.root.join(SETUP))?].concat();
        let names: Vec<_> =
            files.iter().filter(|path| leading_number(path) == Some(jvm)).map(|it| name_of(it)).collect();
        write_atomically(&self.seal_path(jvm), &container::single(&names))
    }

    /// Says that the JVM's tests are no evidence that their build passes.
    pub fn unseal(&self, jvm: u64) -> Result<()> {
        remove_if_present(&self.seal_path(jvm))
    }

    /// As much of these JVMs as can be read.
    pub fn jvm_records(&self, jvms: &FxHashSet<u64>) -> Result<FxHashMap<u64, JvmRecord>> {
        let mut records: FxHashMap<_, _> = jvms.iter().map(|&jvm| (jvm, JvmRecord::default())).collect();
        let (mut seals, mut found) = (Vec::new(), FxHashSet::default());
        for path in files_in(&self.root.join(NOTES))? {
            let Some((jvm, record)) = leading_number(&path).and_then(|jvm| Some((jvm, records.get_mut(&jvm)?))) else {
                continue;
            };
            let read = match is_seal(&path) {
                true => read::<Vec<String>>(&path).map(|names| seals.push((jvm, names))),
                false => read(&path).map(|note| record.notes.push(note)),
            };
            record.is_damaged |= read.is_err();
            found.insert(name_of(&path));
        }
        // Earlier releases named these by their contents alone.
        let may_be_wanted =
            |path: &PathBuf| !name_of(path).contains('-') || leading_number(path).is_some_and(|it| jvms.contains(&it));
        for path in files_in(&self.root.join(SETUP))?.into_iter().filter(may_be_wanted) {
            let Ok(setups) = read::<Vec<Setup>>(&path) else {
                leading_number(&path)
                    .and_then(|jvm| records.get_mut(&jvm))
                    .into_iter()
                    .for_each(|it| it.is_damaged = true);
                continue;
            };
            for setup in setups {
                records.get_mut(&setup.jvm).into_iter().for_each(|record| record.setups.push(setup.clone()));
            }
            found.insert(name_of(&path));
        }
        for (jvm, names) in seals {
            let record = records.entry(jvm).or_default();
            record.is_damaged |= !names.iter().all(|name| found.contains(name));
            record.is_whole = !record.is_damaged;
        }
        Ok(records)
    }

    /// For slow digests. JVMs share it only to spare work, as each notes the one that it used.
    pub fn salt(&self) -> u64 {
        self.cached("salt", 0).unwrap_or_else(|| {
            let salt = RandomState::new().hash_one(std::process::id());
            self.remember("salt", 0, &salt);
            salt
        })
    }

    pub fn save_class_file(&self, checksum: Checksum, bytes: &[u8]) -> Result<()> {
        let path = self.code_path(checksum);
        let is_there = Container::open(&path).and_then(|mut file| file.check()).is_ok();
        if is_there { Ok(()) } else { write_atomically(&path, &container::single(&bytes)) }
    }

    pub fn class_file(&self, checksum: Checksum) -> Result<Option<Vec<u8>>> {
        let path = self.code_path(checksum);
        path.exists().then(|| read(&path)).transpose()
    }

    fn seal_path(&self, jvm: u64) -> PathBuf {
        self.root.join(NOTES).join(format!("{jvm:016x}-{SEAL}"))
    }

    fn code_path(&self, checksum: Checksum) -> PathBuf {
        self.root.join(CODE).join(format!("{checksum:016x}"))
    }
}

pub fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    Container::open(path)?.read(0)
}

pub fn leading_number(path: &Path) -> Option<u64> {
    u64::from_str_radix(path.file_name()?.to_str()?.get(..16)?, 16).ok()
}

pub fn is_seal(path: &Path) -> bool {
    name_of(path).ends_with(SEAL)
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
