//! Drops what only tests that are gone or replaced needed, so that a store does not grow with every commit.

use crate::container::Container;
use crate::notes::{is_seal, leading_number, read};
use crate::{CLASSES, CODE, NOTES, OUTLINES, Result, SETUP, Store, TESTS, files_in, remove_if_present, sections};
use difa_model::{Note, Setup};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A younger file may belong to a JVM that has yet to save its tests.
const GRACE: Duration = Duration::from_secs(6 * 3600);

impl Store {
    /// Damaged notes and set-ups go too. Their JVMs' seals still tell of them.
    pub fn prune(&self) -> Result<()> {
        let (mut jvms, mut classes) = (FxHashSet::default(), FxHashSet::default());
        for path in files_in(&self.root.join(TESTS))? {
            let mut file = Container::open(&path)?;
            let header = sections::read_header(&mut file)?;
            jvms.extend([header.jvm, header.last_jvm()]);
            jvms.extend(header.passed_in());
            classes.extend(header.passed_with.iter().map(|(_, build)| build));
            classes.extend(sections::read_classes(&mut file)?.iter().map(|class| class.checksum));
        }
        for path in files_in(&self.root.join(SETUP))? {
            match read::<Vec<Setup>>(&path) {
                Ok(setups) if setups.iter().any(|setup| jvms.contains(&setup.jvm)) || is_young(&path) => {
                    classes.extend(setups.iter().flat_map(|setup| &setup.methods).map(|method| method.1))
                }
                _ => remove_if_present(&path)?,
            }
        }
        for path in files_in(&self.root.join(NOTES))? {
            let is_needed = leading_number(&path).is_some_and(|jvm| jvms.contains(&jvm)) || is_young(&path);
            match is_needed.then(|| read(&path)) {
                Some(_) if is_seal(&path) => {}
                Some(Ok(Note::Surroundings(_, it) | Note::EarlierSurroundings(it))) => {
                    classes.extend(it.roots.iter().flat_map(|root| &root.classes).map(|class| class.1))
                }
                Some(Ok(Note::Ran(ran))) => classes.extend(ran.into_keys()),
                Some(Ok(Note::Reads(_) | Note::Steps(_))) => {}
                Some(Err(_)) | None => remove_if_present(&path)?,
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
}

fn is_young(path: &Path) -> bool {
    let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
    age().is_none_or(|age| age < GRACE)
}
