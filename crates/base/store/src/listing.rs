//! The tests of a store, each with its state.

use crate::container::Container;
use crate::entries::Folder;
use crate::files::name_of;
use crate::{Result, Store, StoreError, sections};
use az::StrictAs;
use difa_model::{Checksum, ClassInfo, ClassRef, ProfileTypes, TestHeader};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;
use std::sync::Mutex;

pub struct Listing {
    /// Sorted by name.
    pub tests: Vec<StoredTest>,
    /// One error for each test that cannot be read.
    pub damaged: Vec<StoreError>,
}

#[derive(Clone, Debug)]
pub struct StoredTest {
    pub header: TestHeader,
    pub state: State,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Ok,
    /// With the reason.
    Incomplete(String),
    /// With a method that the test ran, of which the store has since seen another build.
    Stale(String),
}

impl State {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Incomplete(_) => "incomplete",
            Self::Stale(_) => "stale",
        }
    }
}

/// Class builds, numbered so that a large suite does not hold each name once per test.
#[derive(Default)]
struct Builds {
    numbers: FxHashMap<Checksum, u32>,
    classes: Vec<ClassRef>,
}

impl Store {
    /// Lists the tests, and checks the checksums of all their sections.
    pub fn list(&self) -> Result<Listing> {
        let builds = Mutex::new(Builds::default());
        let names = self.entries.names(Folder::Tests)?;
        let opened = names.par_iter().filter_map(|name| {
            self.entries.open(Folder::Tests, name).transpose().map(|file| read_test(file?, &builds))
        });
        let read: Vec<_> = opened.collect();
        let (mut tests, mut damaged) = (Vec::new(), Vec::new());
        for test in read {
            match test {
                Ok(test) => tests.push(test),
                Err(error @ StoreError::Newer { .. }) => return Err(error),
                Err(error) => damaged.push(error),
            }
        }
        tests.sort_by(|a, b| a.0.name.cmp(&b.0.name));
        let replaced = self.replaced_builds(&tests, &builds.into_inner().expect("no reader panicked").classes);
        let with_state = |(header, builds): (TestHeader, Vec<u32>)| {
            let is_suspect = builds.iter().any(|build| replaced.builds.contains_key(build));
            let stale = if is_suspect { self.changed_method(&header.name, &replaced) } else { None };
            let state = stale.map(State::Stale).or(header.incomplete.clone().map(State::Incomplete));
            StoredTest { header, state: state.unwrap_or(State::Ok) }
        };
        Ok(Listing { tests: tests.into_par_iter().map(with_state).collect(), damaged })
    }

    /// Removes the tests that `listing` found damaged, even those whose name cannot be read, and counts them.
    pub fn remove_damaged(&self, listing: &Listing) -> Result<usize> {
        let entry = |error: &StoreError| match error {
            StoreError::DamagedTest { name, .. } => Some(self.entry_of(name)),
            StoreError::Damaged { path, .. } => Some(name_of(path)),
            _ => None,
        };
        let entries: Vec<_> = listing.damaged.iter().filter_map(entry).collect();
        for entry in &entries {
            [Folder::Output, Folder::Tests].into_iter().try_for_each(|folder| self.entries.remove(folder, entry))?;
        }
        Ok(entries.len())
    }

    /// The current builds of a class are those of the JVM that ran it last: one JVM may load two on purpose.
    fn replaced_builds(&self, tests: &[(TestHeader, Vec<u32>)], classes: &[ClassRef]) -> Replaced {
        let mut newest_first: Vec<_> = tests.iter().collect();
        newest_first.sort_by_key(|(header, _)| std::cmp::Reverse(header.recorded_at));
        let mut current: FxHashMap<(&str, Option<&str>), (u64, Checksum)> = FxHashMap::default();
        let mut judged = FxHashSet::default();
        let mut replaced = Replaced::default();
        for (header, builds) in newest_first {
            for &build in builds {
                let class = &classes[build as usize];
                // The modules of a build may each have a test class of one name.
                let module = class.is_test_code.then(|| header.identity.module()).flatten();
                if !judged.insert((build, module)) {
                    continue;
                }
                match current.entry((&class.name, module)) {
                    Entry::Vacant(entry) => drop(entry.insert((header.jvm, class.checksum))),
                    Entry::Occupied(entry) if entry.get().0 == header.jvm => {}
                    Entry::Occupied(entry) => {
                        replaced.builds.insert(build, class.checksum);
                        let old_and_new = self.class(class.checksum).ok().zip(self.class(entry.get().1).ok());
                        replaced.classes.insert(class.checksum, old_and_new);
                    }
                }
            }
        }
        replaced
    }

    fn changed_method(&self, test: &str, replaced: &Replaced) -> Option<String> {
        let names = self.profile(test, ProfileTypes::NONE).ok()?.names;
        let has_changed = |&method: &u32| {
            let signature = &names.methods[method as usize].signature;
            let checksum = |class: &ClassInfo| class.method(signature).map(|method| method.checksum_with_debug_data);
            // Without both builds to compare, any method of a replaced class may have changed.
            (replaced.classes.get(&names.class_of(method).checksum))
                .is_some_and(|builds| builds.as_ref().is_none_or(|(old, new)| checksum(old) != checksum(new)))
        };
        (0..names.methods.len().strict_as()).find(has_changed).map(|method| names.method(method))
    }
}

#[derive(Default)]
struct Replaced {
    builds: FxHashMap<u32, Checksum>,
    classes: FxHashMap<Checksum, Option<(ClassInfo, ClassInfo)>>,
}

fn read_test(mut file: Container, builds: &Mutex<Builds>) -> Result<(TestHeader, Vec<u32>)> {
    let header = sections::read_header(&mut file)?;
    let mut file = file.of_test(&header.name);
    file.check()?;
    let classes = sections::read_classes(&mut file)?;
    let Builds { numbers, classes: known } = &mut *builds.lock().expect("no reader panicked");
    let number = |class: ClassRef| {
        *numbers.entry(class.checksum).or_insert_with(|| {
            known.push(class);
            (known.len() - 1).strict_as()
        })
    };
    Ok((header, classes.into_iter().map(number).collect()))
}
