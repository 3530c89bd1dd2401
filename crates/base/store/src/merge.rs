//! Joins stores. Entries are copied as they are, so the result is what one store would have held.

use crate::container::Container;
use crate::entries::Folder;
use crate::files::{files_in, name_of, write_atomically};
use crate::store::DIVERGENCES;
use crate::{Result, Store, StoreError, sections};
use difa_model::{Checksum, ProfileType, ProfileTypes, TestHeader};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// A merge that has been checked, and has changed nothing yet.
pub struct Merge {
    sources: Vec<Store>,
    /// The latest record of each test, and which source has it. The target is the last source, if it exists.
    latest: BTreeMap<String, (TestHeader, usize)>,
    /// One error for each test that cannot be read, and is left out.
    pub damaged: Vec<StoreError>,
}

/// What must agree between stores, for their profiles to be comparable.
#[derive(Default)]
struct Basis {
    types: ProfileTypes,
    rules_version: u32,
    builds: BTreeMap<String, BTreeSet<Checksum>>,
}

impl Merge {
    /// Takes the tests of `sources` whose names are `wanted`. They must also agree with what `target` has already.
    /// With `mixes_builds` they may have run different builds, as the gate's shards each renew only some tests.
    pub fn check(
        sources: Vec<Store>,
        target: Option<Store>,
        mixes_builds: bool,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let source_count = sources.len();
        let sources: Vec<_> = sources.into_iter().chain(target).collect();
        let (mut latest, mut damaged) = (BTreeMap::<String, (TestHeader, usize)>::new(), Vec::new());
        let mut bases: Vec<(&Store, Basis)> = Vec::new();
        for (index, store) in sources.iter().enumerate() {
            let (listing, is_target) = (store.list()?, index == source_count);
            let headers = listing.tests.into_iter().map(|test| test.header);
            let headers: Vec<_> = headers.filter(|header| is_target || wanted(&header.name)).collect();
            if !is_target {
                damaged.extend(listing.damaged);
            }
            if headers.is_empty() {
                continue;
            }
            let basis = Basis::of(store, &headers, mixes_builds)?;
            for (earlier, earlier_basis) in &bases {
                if let Some(difference) = earlier_basis.difference(&basis) {
                    let (first, second) = (earlier.root.clone(), store.root.clone());
                    return Err(StoreError::Unmergeable { first, second, difference });
                }
            }
            bases.push((store, basis));
            for header in headers {
                // Of two copies of one recording, one may since have come under doubt.
                let age = |it: &TestHeader| (it.recorded_at, it.outcome.is_failure(), it.doubt.is_some());
                let is_latest = latest.get(&header.name).map(|(other, _)| age(other) < age(&header));
                if is_latest.unwrap_or(!is_target) {
                    latest.insert(header.name.clone(), (header, index));
                }
            }
        }
        Ok(Self { sources, latest, damaged })
    }

    pub fn has_test(&self, name: &str) -> bool {
        self.latest.contains_key(name)
    }

    pub fn test_count(&self) -> usize {
        self.latest.len()
    }

    /// Copies the tests last, so that a merge which is cut short leaves only whole ones.
    pub fn write(&self, target: &Store, on_test_done: impl Fn() + Sync) -> Result<()> {
        for source in &self.sources {
            for folder in [Folder::Classes, Folder::Outlines, Folder::Setup, Folder::Notes, Folder::Code, Folder::Parts]
            {
                // These are named by their content, or by the one JVM that wrote them.
                let names = source.entries.names(folder)?;
                let mut lacking = names.iter().filter(|name| !target.entries.has(folder, name));
                lacking.try_for_each(|name| copy(folder, (source, name), (target, name)))?;
            }
            for file in files_in(&source.root.join(DIVERGENCES))? {
                let bytes = Container::open(&file)?.checked_bytes()?;
                write_atomically(&target.root.join(DIVERGENCES).join(name_of(&file)), &bytes)?;
            }
        }
        self.latest.par_iter().try_for_each(|(name, &(_, index))| {
            let source = &self.sources[index];
            if source.root != target.root {
                let (from, to) = (source.entry_of(name), target.entry_of(name));
                match source.entries.has(Folder::Output, &from) {
                    true => copy(Folder::Output, (source, &from), (target, &to))?,
                    false => target.remove_output(name)?,
                }
                target.set_aside(name);
                copy(Folder::Tests, (source, &from), (target, &to))?;
            }
            on_test_done();
            Ok(())
        })?;
        target.compact()
    }
}

/// Each side is a store and the entry's name there.
fn copy(folder: Folder, from: (&Store, &str), to: (&Store, &str)) -> Result<()> {
    to.0.entries.write(folder, to.1, &from.0.open_entry(folder, from.1)?.checked_bytes()?)
}

impl Basis {
    fn of(store: &Store, headers: &[TestHeader], mixes_builds: bool) -> Result<Self> {
        let mut basis = Self::default();
        for header in headers {
            basis.types = basis.types.union(header.types);
            basis.rules_version = basis.rules_version.max(header.rules_version);
            if mixes_builds {
                continue;
            }
            for class in sections::read_classes(&mut store.open_test(&header.name)?)? {
                basis.builds.entry(class.name).or_default().insert(class.checksum);
            }
        }
        Ok(basis)
    }

    fn difference(&self, other: &Self) -> Option<String> {
        if self.types != other.types {
            let imports = self.types.contains(ProfileType::Imported) != other.types.contains(ProfileType::Imported);
            let remedy = if imports { "import after merging" } else { "record both with the same --profile" };
            return Some(format!(
                "the first has the profile types {} and the second has {}; {remedy}",
                self.types, other.types
            ));
        }
        if self.rules_version != other.rules_version {
            let (first, second) = (self.rules_version, other.rules_version);
            return Some(format!(
                "they follow versions {first} and {second} of the counting rules; record both with one release"
            ));
        }
        // One JVM may load two builds on purpose, so only having none in common is a difference.
        let differs =
            |name: &&String| other.builds.get(*name).is_some_and(|builds| builds.is_disjoint(&self.builds[*name]));
        let classes: Vec<_> = self.builds.keys().filter(differs).collect();
        let more = if classes.len() > 1 { format!(" and {} more", classes.len() - 1) } else { String::new() };
        classes
            .first()
            .map(|class| format!("they ran different builds of the class {class}{more}; record both from one build"))
    }
}
