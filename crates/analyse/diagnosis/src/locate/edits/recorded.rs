//! What the store has noted of whole JVMs: their classes, the files that they read, and their set-up.

use super::edit::{Edit, Kind};
use crate::locate::site::Site;
use anyhow::Result;
use difa_model::{Access, Checksum, Input, Note, Reader, Setup};
use difa_store::{JvmRecord, Store};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

pub struct Recorded(FxHashMap<u64, Jvm>);

#[derive(Default)]
pub struct Jvm {
    /// Each with its build, and whether it lies among the tests.
    pub classes: BTreeMap<String, (Checksum, bool)>,
    /// By name.
    pub files: BTreeMap<String, File>,
    pub setups: Vec<Setup>,
}

#[derive(Default)]
pub struct File {
    /// Its contents, if it was opened, and whether it exists, if it was looked for.
    pub states: BTreeMap<Access, Checksum>,
    pub readers: FxHashSet<Reader>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ChangedClass {
    /// `None` for a new class.
    pub then: Option<Checksum>,
    pub now: Checksum,
    pub is_test_code: bool,
}

impl Recorded {
    pub fn read(store: &Store, wanted: FxHashSet<u64>) -> Result<Self> {
        let read = |(id, record): (u64, JvmRecord)| {
            let mut jvm = Jvm::default();
            record.notes().cloned().for_each(|note| jvm.add(note));
            (id, Jvm { setups: record.setups, ..jvm })
        };
        Ok(Self(store.jvm_records(&wanted)?.into_iter().map(read).collect()))
    }

    pub fn jvm(&self, id: u64) -> &Jvm {
        &self.0[&id]
    }

    pub fn changed_classes(&self, then: u64, now: u64) -> Vec<ChangedClass> {
        let (then, now) = (&self.jvm(then).classes, &self.jvm(now).classes);
        let classes = now.iter().filter(|_| !then.is_empty()).map(|(name, &(now, is_test_code))| ChangedClass {
            then: then.get(name).map(|it| it.0),
            now,
            is_test_code,
        });
        classes.filter(|class| class.then != Some(class.now)).collect()
    }

    /// Only a file that both JVMs used can be compared.
    pub fn changed_files(&self, then: u64, now: u64) -> Vec<Edit> {
        let edit = |(name, file): (&String, &File)| {
            let earlier = &self.jvm(then).files.get(name)?.states;
            let (_, &version) = file.states.iter().find(|it| earlier.get(it.0).is_some_and(|state| state != it.1))?;
            // A template or a bundle is often named without its first folder and its extension.
            let stem = name.rsplit_once('.').map_or(&**name, |it| it.0);
            let short = stem.split_once('/').map(|it| it.1).filter(|it| it.contains('/'));
            let words = [name.rsplit('/').next(), short].into_iter().flatten().map(str::to_owned).collect();
            let site = Site { file: name.clone(), line: None, statement: name.clone() };
            let (class, lines) = (String::new(), Vec::new());
            Some(Edit { site, kind: Kind::File, version, class, lines, words, is_test_code: false })
        };
        self.jvm(now).files.iter().filter_map(edit).collect()
    }
}

impl Jvm {
    fn add(&mut self, note: Note) {
        match note {
            Note::Surroundings(_, surroundings) | Note::EarlierSurroundings(surroundings) => {
                for root in surroundings.roots {
                    let is_of_tests = root.path.rsplit('/').next().is_some_and(|it| it.to_lowercase().contains("test"));
                    for (name, build) in root.classes {
                        self.classes.entry(name).or_insert((build, is_of_tests));
                    }
                }
            }
            Note::Reads(reads) => {
                for read in reads {
                    if let Input::File(access, name) | Input::Resource(access, name) = read.input
                        && access != Access::Listed
                        && !name.ends_with(".class")
                    {
                        let file = self.files.entry(name).or_default();
                        file.states.insert(access, read.state);
                        file.readers.insert(read.reader);
                    }
                }
            }
            _ => {}
        }
    }
}
