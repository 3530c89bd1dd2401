//! Drops what only tests that are gone or replaced needed, so that a store does not grow with every commit.

use crate::entries::Folder;
use crate::notes::{is_seal, leading_number};
use crate::{JvmRecord, Result, Store, sections};
use difa_model::{Checksum, Note, Setup};
use rustc_hash::FxHashSet;
use std::time::Duration;

/// A younger entry may belong to a JVM that has yet to save its tests.
const GRACE: Duration = Duration::from_secs(6 * 3600);

impl Store {
    /// Damaged notes and set-ups go too. Their JVMs' seals still tell of them.
    pub fn prune(&self) -> Result<()> {
        let (mut jvms, mut classes) = (FxHashSet::default(), FxHashSet::default());
        let is_young = |folder, name: &str| self.entries.age(folder, name).is_none_or(|age| age < GRACE);
        for name in self.entries.names(Folder::Tests)? {
            let Some(mut file) = self.entries.open(Folder::Tests, &name)? else { continue };
            let header = sections::read_header(&mut file)?;
            jvms.extend([header.jvm, header.last_jvm()]);
            jvms.extend(header.passed_in());
            jvms.extend(&header.helpers);
            classes.extend(header.passed_with.iter().map(|(_, build)| build));
            classes.extend(sections::read_classes(&mut file)?.iter().map(|class| class.checksum));
        }
        self.add_started_helpers(&mut jvms)?;
        for name in self.entries.names(Folder::Parts)? {
            let is_needed =
                leading_number(&name).is_some_and(|jvm| jvms.contains(&jvm)) || is_young(Folder::Parts, &name);
            match is_needed.then(|| sections::read_classes(&mut self.open_entry(Folder::Parts, &name)?)) {
                Some(Ok(ran)) => classes.extend(ran.iter().map(|class| class.checksum)),
                Some(Err(_)) | None => self.entries.remove(Folder::Parts, &name)?,
            }
        }
        for name in self.entries.names(Folder::Setup)? {
            match self.read::<Vec<Setup>>(Folder::Setup, &name) {
                Ok(setups)
                    if setups.iter().any(|setup| jvms.contains(&setup.jvm)) || is_young(Folder::Setup, &name) =>
                {
                    classes.extend(setups.iter().flat_map(|setup| &setup.methods).map(|method| method.1))
                }
                _ => self.entries.remove(Folder::Setup, &name)?,
            }
        }
        for name in self.entries.names(Folder::Notes)? {
            let is_needed =
                leading_number(&name).is_some_and(|jvm| jvms.contains(&jvm)) || is_young(Folder::Notes, &name);
            match is_needed.then(|| self.read(Folder::Notes, &name)) {
                Some(_) if is_seal(&name) => {}
                Some(Ok(note)) => self.add_needed_code(note, &mut classes),
                Some(Err(_)) | None => self.entries.remove(Folder::Notes, &name)?,
            }
        }
        for folder in [Folder::Classes, Folder::Code, Folder::Outlines] {
            let is_unused = |name: &&String| {
                leading_number(name).is_none_or(|it| !classes.contains(&it)) && !is_young(folder, name)
            };
            self.entries
                .names(folder)?
                .iter()
                .filter(is_unused)
                .try_for_each(|name| self.entries.remove(folder, name))?;
        }
        self.compact()
    }

    fn add_started_helpers(&self, jvms: &mut FxHashSet<u64>) -> Result<()> {
        let mut pending = jvms.clone();
        while !pending.is_empty() {
            let records = self.jvm_records(&pending)?;
            let started = records.values().flat_map(JvmRecord::notes).flat_map(|note| match note {
                Note::Process { helpers, .. } => &helpers[..],
                _ => &[],
            });
            pending = started.copied().filter(|&helper| jvms.insert(helper)).collect();
        }
        Ok(())
    }

    fn add_needed_code(&self, note: Note, needed: &mut FxHashSet<Checksum>) {
        match note {
            Note::Surroundings(_, it) | Note::EarlierSurroundings(it) => {
                needed.extend(it.roots.iter().flat_map(|root| &root.classes).map(|class| class.1))
            }
            Note::Ran(ran) => needed.extend(ran.into_keys()),
            Note::Shared(checksum) if needed.insert(checksum) => {
                self.shared_notes(checksum).into_iter().flatten().for_each(|note| self.add_needed_code(note, needed))
            }
            _ => {}
        }
    }
}
