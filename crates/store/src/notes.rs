//! What is known of whole JVMs, and the class files of the builds that they ran.

use crate::container::{self, Container};
use crate::{
    CLASSES, CODE, NOTES, OUTLINES, Result, SETUP, Store, TESTS, files_in, remove_if_present, sections,
    write_atomically,
};
use difa_model::{Checksum, Note, Setup};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_64;

/// A younger file may belong to a JVM that has yet to save its tests.
const GRACE: Duration = Duration::from_secs(6 * 3600);

impl Store {
    pub fn save_note(&self, jvm: u64, note: &Note) -> Result<()> {
        let bytes = container::single(note);
        write_atomically(&self.root.join(NOTES).join(format!("{jvm:016x}-{:016x}", xxh3_64(&bytes))), &bytes)
    }

    /// The notes of these JVMs.
    pub fn notes(&self, jvms: &FxHashSet<u64>) -> Result<FxHashMap<u64, Vec<Note>>> {
        let mut notes = FxHashMap::<_, Vec<_>>::default();
        for path in files_in(&self.root.join(NOTES))? {
            if let Some(jvm) = leading_number(&path).filter(|jvm| jvms.contains(jvm)) {
                notes.entry(jvm).or_default().push(Container::open(&path)?.read(0)?);
            }
        }
        Ok(notes)
    }

    pub fn save_class_file(&self, checksum: Checksum, bytes: &[u8]) -> Result<()> {
        let path = self.code_path(checksum);
        let is_there = Container::open(&path).and_then(|mut file| file.check()).is_ok();
        if is_there { Ok(()) } else { write_atomically(&path, &container::single(&bytes)) }
    }

    pub fn class_file(&self, checksum: Checksum) -> Result<Option<Vec<u8>>> {
        let path = self.code_path(checksum);
        path.exists().then(|| Container::open(&path)?.read(0)).transpose()
    }

    /// Drops what only tests that are gone or replaced needed, so that a store does not grow with every commit.
    pub fn prune(&self) -> Result<()> {
        let (mut jvms, mut classes) = (FxHashSet::default(), FxHashSet::default());
        for path in files_in(&self.root.join(TESTS))? {
            let mut file = Container::open(&path)?;
            let header = sections::read_header(&mut file)?;
            jvms.insert(header.jvm);
            jvms.extend(header.passed_in());
            classes.extend(header.passed_with().map(|(_, build)| build));
            classes.extend(sections::read_classes(&mut file)?.iter().map(|class| class.checksum));
        }
        for path in files_in(&self.root.join(SETUP))? {
            let setups: Vec<Setup> = Container::open(&path)?.read(0)?;
            if setups.iter().any(|setup| jvms.contains(&setup.jvm)) || is_young(&path) {
                classes.extend(setups.iter().flat_map(|setup| &setup.methods).map(|method| method.1));
            } else {
                remove_if_present(&path)?;
            }
        }
        for path in files_in(&self.root.join(NOTES))? {
            if !leading_number(&path).is_some_and(|jvm| jvms.contains(&jvm)) && !is_young(&path) {
                remove_if_present(&path)?;
                continue;
            }
            match Container::open(&path)?.read(0)? {
                Note::Surroundings(it) => classes.extend(it.roots.iter().flat_map(|root| &root.classes).map(|it| it.1)),
                Note::Ran(ran) => classes.extend(ran.into_keys()),
                Note::Reads(_) => {}
            }
        }
        let files = [CLASSES, CODE, OUTLINES]
            .iter()
            .map(|folder| files_in(&self.root.join(folder)))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let is_unused =
            |path: &&PathBuf| leading_number(path).is_some_and(|it| !classes.contains(&it)) && !is_young(path);
        files.iter().filter(is_unused).try_for_each(|path| remove_if_present(path))
    }

    fn code_path(&self, checksum: Checksum) -> PathBuf {
        self.root.join(CODE).join(format!("{checksum:016x}"))
    }
}

fn leading_number(path: &Path) -> Option<u64> {
    u64::from_str_radix(path.file_name()?.to_str()?.get(..16)?, 16).ok()
}

fn is_young(path: &Path) -> bool {
    let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
    age().is_none_or(|age| age < GRACE)
}
