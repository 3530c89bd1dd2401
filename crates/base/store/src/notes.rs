//! What is known of whole JVMs, and the class files of the builds that they ran.
//!
//! The entries of a JVM in `notes`, `setup` and `parts` start with its id. One that ends in order lists them in a last one, its
//! seal, so that a reader can tell whether any is lost.

use crate::entries::Folder;
use crate::store::numbered;
use crate::{Result, Store, container};
use difa_model::{Checksum, Note, Setup, Steps};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

const SEAL: &str = "seal";

#[derive(Default)]
pub struct JvmRecord {
    own_notes: Vec<Note>,
    /// What its [`Note::Shared`] names.
    pub shared: Option<(Checksum, Arc<[Note]>)>,
    pub setups: Vec<Setup>,
    /// It ended in order, and all that it saved is here.
    pub is_whole: bool,
    /// Something that it saved is lost or cannot be read.
    pub is_damaged: bool,
}

impl JvmRecord {
    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        self.own_notes.iter().chain(self.shared.iter().flat_map(|(_, notes)| notes.iter()))
    }

    pub fn steps(&self) -> Steps {
        let pieces = self.own_notes.iter().filter_map(|note| match note {
            Note::Steps(steps) => Some((0, steps)),
            Note::LaterSteps(position, steps) => Some((*position, steps)),
            _ => None,
        });
        let (mut pieces, mut all) = (Vec::from_iter(pieces), Steps::default());
        pieces.sort_by_key(|piece| piece.0);
        for (_, piece) in pieces {
            all.steps.extend_from_slice(&piece.steps);
            all.unwatched.extend_from_slice(&piece.unwatched);
            all.shared_instances.extend_from_slice(&piece.shared_instances);
        }
        all
    }
}

impl Store {
    pub fn save_shared_notes(&self, jvm: u64, notes: &[Note]) -> Result<()> {
        let bytes = container::single(&notes);
        let checksum = xxh3_64(&bytes);
        if !self.has_sound(Folder::Code, checksum) {
            self.entries.write(Folder::Code, &numbered(checksum), &bytes)?;
        }
        self.save_note(jvm, &Note::Shared(checksum))
    }

    pub(crate) fn shared_notes(&self, checksum: Checksum) -> Result<Vec<Note>> {
        self.read(Folder::Code, &numbered(checksum))
    }

    pub fn save_note(&self, jvm: u64, note: &Note) -> Result<()> {
        let bytes = container::single(note);
        self.entries.write(Folder::Notes, &format!("{jvm:016x}-{:016x}", xxh3_64(&bytes)), &bytes)
    }

    /// Says that the JVM has ended in order, and has saved everything.
    pub fn seal(&self, jvm: u64) -> Result<()> {
        self.seal_all(&[jvm])
    }

    pub fn seal_all(&self, jvms: &[u64]) -> Result<()> {
        let mut names: FxHashMap<_, _> = jvms.iter().map(|&jvm| (jvm, Vec::new())).collect();
        for folder in [Folder::Notes, Folder::Setup, Folder::Parts].into_iter().filter(|_| !jvms.is_empty()) {
            for name in self.entries.names(folder)?.into_iter().filter(|name| !is_seal(name)) {
                leading_number(&name)
                    .and_then(|jvm| names.get_mut(&jvm))
                    .into_iter()
                    .for_each(|it| it.push(name.clone()));
            }
        }
        names
            .iter()
            .try_for_each(|(&jvm, names)| self.entries.write(Folder::Notes, &seal_of(jvm), &container::single(names)))
    }

    /// Says that the JVM's tests are no evidence that their build passes.
    pub fn unseal(&self, jvm: u64) -> Result<()> {
        self.entries.remove(Folder::Notes, &seal_of(jvm))
    }

    /// As much of these JVMs as can be read.
    pub fn jvm_records(&self, jvms: &FxHashSet<u64>) -> Result<FxHashMap<u64, JvmRecord>> {
        let mut records: FxHashMap<_, _> = jvms.iter().map(|&jvm| (jvm, JvmRecord::default())).collect();
        let (mut seals, mut found) = (Vec::new(), FxHashSet::from_iter(self.entries.names(Folder::Parts)?));
        for name in self.entries.names(Folder::Notes)? {
            let Some((jvm, record)) = leading_number(&name).and_then(|jvm| Some((jvm, records.get_mut(&jvm)?))) else {
                continue;
            };
            let read = match is_seal(&name) {
                true => self.read::<Vec<String>>(Folder::Notes, &name).map(|names| seals.push((jvm, names))),
                false => self.read(Folder::Notes, &name).map(|note| record.own_notes.push(note)),
            };
            record.is_damaged |= read.is_err();
            found.insert(name);
        }
        // Earlier releases named these by their contents alone.
        let may_be_wanted =
            |name: &String| !name.contains('-') || leading_number(name).is_some_and(|it| jvms.contains(&it));
        for name in self.entries.names(Folder::Setup)?.into_iter().filter(may_be_wanted) {
            let Ok(setups) = self.read::<Vec<Setup>>(Folder::Setup, &name) else {
                leading_number(&name)
                    .and_then(|jvm| records.get_mut(&jvm))
                    .into_iter()
                    .for_each(|it| it.is_damaged = true);
                continue;
            };
            for setup in setups {
                records.get_mut(&setup.jvm).into_iter().for_each(|record| record.setups.push(setup.clone()));
            }
            found.insert(name);
        }
        let mut shared = FxHashMap::default();
        for record in records.values_mut() {
            let named = |note: &Note| if let Note::Shared(checksum) = *note { Some(checksum) } else { None };
            let Some(checksum) = record.own_notes.iter().find_map(named) else { continue };
            let notes = shared.entry(checksum).or_insert_with(|| self.shared_notes(checksum).ok().map(Arc::from));
            record.shared = notes.clone().map(|notes| (checksum, notes));
            record.is_damaged |= record.shared.is_none();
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
            self.cache_value("salt", 0, &salt);
            salt
        })
    }

    /// For a store that goes on from `other`.
    pub fn take_salt_of(&self, other: &Self) {
        other.cached::<u64>("salt", 0).into_iter().for_each(|salt| _ = self.cache_value("salt", 0, &salt));
    }

    pub fn save_class_file(&self, checksum: Checksum, bytes: &[u8]) -> Result<()> {
        match self.has_sound(Folder::Code, checksum) {
            true => Ok(()),
            false => self.entries.write(Folder::Code, &numbered(checksum), &container::single(&bytes)),
        }
    }

    pub fn class_file(&self, checksum: Checksum) -> Result<Option<Vec<u8>>> {
        self.read_if_present(Folder::Code, &numbered(checksum))
    }
}

pub fn leading_number(name: &str) -> Option<u64> {
    u64::from_str_radix(name.get(..16)?, 16).ok()
}

pub fn is_seal(name: &str) -> bool {
    name.ends_with(SEAL)
}

fn seal_of(jvm: u64) -> String {
    format!("{jvm:016x}-{SEAL}")
}
