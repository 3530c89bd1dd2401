//! The classes that a store last saw, kept in memory while a run replaces them.

use super::line_map::LineMap;
use super::since::{Gap, Review};
use anyhow::Result;
use difa_model::{Checksum, Note};
use difa_project::Layout;
use difa_sources::compiled_program;
use difa_store::{Store, StoredTest};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// By name: each with its file, unless the store has lost that.
type Classes = FxHashMap<String, (Checksum, Option<Vec<u8>>)>;

#[derive(Default)]
pub struct Baseline {
    /// By the folder of the classes, from the project's root.
    folders: FxHashMap<PathBuf, Classes>,
}

impl Baseline {
    pub fn of(store: &Store, tests: &[StoredTest]) -> Result<Self> {
        let mut newest_first = Vec::from_iter(tests.iter().map(|test| &test.header));
        newest_first.sort_by_key(|test| std::cmp::Reverse(test.recorded_at));
        let jvms = || newest_first.iter().flat_map(|test| test.jvms());
        let (mut records, mut baseline) = (store.jvm_records(&jvms().collect())?, Self::default());
        let records: Vec<_> = jvms().filter_map(|jvm| records.remove(&jvm)).collect();
        for note in records.iter().flat_map(|record| record.notes()) {
            let Note::Surroundings(_, surroundings) = note else { continue };
            for root in surroundings.roots.iter().filter(|root| !root.is_archive()) {
                let read = |(name, build)| (name, (build, store.class_file(build).ok().flatten()));
                baseline
                    .folders
                    .entry(root.path.clone().into())
                    .or_insert_with(|| root.classes.iter().cloned().map(read).collect());
            }
        }
        Ok(baseline)
    }

    /// The lines that are new or edited since, and that no test of the store runs. `None` if it saw no classes.
    pub fn lines_not_run(&self, store: &Store, tests: &[StoredTest], here: &Path) -> Result<Option<Vec<Gap>>> {
        let (root, program) = (Layout::root_around(here), compiled_program(here)?);
        if self.folders.is_empty() || program.is_empty() {
            return Ok(None);
        }
        let mut changed = Vec::new();
        for class in &program {
            let folder = self.folders.iter().find(|(folder, _)| class.file.starts_with(root.join(folder)));
            // Nothing is known of a module whose tests the store lacked.
            let Some((_, earlier)) = folder else { continue };
            let old = match earlier.get(&class.info.name) {
                Some((build, Some(bytes))) if *build != class.info.checksum => Some(&bytes[..]),
                Some(_) => continue,
                None => None,
            };
            changed.push((
                class,
                BTreeSet::from_iter(LineMap::between(old, &class.bytes)?.new.into_iter().map(usize::from)),
            ));
        }
        Ok(Some(Review::of_lines(store, tests, root, changed)?.gaps(None).0))
    }
}
