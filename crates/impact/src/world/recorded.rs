//! What the store knows of the JVMs that ran its tests. Each test is judged against the build that its own JVM saw.

use super::body::Member;
use super::build::Build;
use super::class::Class;
use anyhow::Result;
use difa_model::{Checksum, Note, ProfileTypes, Read, Setup, Surroundings, TestHeader};
use difa_store::Store;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The tests of one module that shared a JVM.
#[derive(Default)]
pub struct Jvm {
    pub tests: Vec<usize>,
    pub setups: Vec<Setup>,
    /// Stores of older releases lack them, as do replayed logs and tests that are whole processes.
    pub surroundings: Option<Surroundings>,
    pub reads: Vec<Read>,
    /// By class: the methods that ran, in a test or outside.
    pub ran: BTreeMap<Checksum, BTreeSet<String>>,
    /// Known only where there are no `surroundings` to make it needless.
    pub test_code: FxHashSet<Checksum>,
}

impl Jvm {
    pub fn read_all(store: &Store, headers: &[&TestHeader], tests: impl Iterator<Item = usize>) -> Result<Vec<Self>> {
        let mut jvms = BTreeMap::<_, Self>::new();
        tests.for_each(|test| {
            jvms.entry((headers[test].jvm, headers[test].identity.module())).or_default().tests.push(test)
        });
        let notes = store.notes(&jvms.keys().map(|key| key.0).collect())?;
        let mut setups = FxHashMap::<_, Vec<_>>::default();
        store.setup()?.into_iter().for_each(|setup| setups.entry(setup.jvm).or_default().push(setup));
        let read = |((id, module), mut jvm): ((u64, Option<&str>), Self)| {
            let notes = notes.get(&id).map_or(&[][..], Vec::as_slice);
            jvm.take_notes(notes, module);
            if jvm.ran.is_empty() || jvm.surroundings.is_none() {
                jvm.read_profiles(store, headers)?;
            }
            jvm.setups = setups.get(&id).cloned().unwrap_or_default();
            for (_, class, signature) in jvm.setups.iter().flat_map(|setup| &setup.methods) {
                jvm.ran.entry(*class).or_default().insert(signature.clone());
            }
            Ok(jvm)
        };
        jvms.into_par_iter().map(read).collect()
    }

    /// Those that ran, and those that lay on its class path.
    pub fn classes(&self) -> impl Iterator<Item = Checksum> {
        let roots = self.surroundings.iter().flat_map(|surroundings| &surroundings.roots);
        roots.flat_map(|root| &root.classes).map(|class| class.1).chain(self.ran.keys().copied())
    }

    fn take_notes(&mut self, notes: &[Note], module: Option<&str>) {
        for note in notes {
            match note {
                // A test that is no method does not say its module.
                Note::Surroundings(it) if module.is_none() || it.module.as_deref() == module => {
                    self.surroundings = Some(it.clone())
                }
                Note::Surroundings(_) => {}
                Note::Reads(reads) => self.reads.extend_from_slice(reads),
                Note::Ran(ran) => self.ran.extend(ran.clone()),
            }
        }
        self.reads.sort();
    }

    fn read_profiles(&mut self, store: &Store, headers: &[&TestHeader]) -> Result<()> {
        for batch in self.tests.chunks(256) {
            let read = |&test: &usize| Ok(store.listed_profile(headers[test], ProfileTypes::NONE)?.names);
            for names in batch.par_iter().map(read).collect::<Result<Vec<_>>>()? {
                self.test_code.extend(names.classes.iter().filter(|it| it.is_test_code).map(|it| it.checksum));
                for method in names.methods {
                    self.ran.entry(names.classes[method.class as usize].checksum).or_default().insert(method.signature);
                }
            }
        }
        Ok(())
    }
}

/// Every build of a class that some JVM knew: the present one where that is the same, else the store's.
pub struct OldClasses<'a> {
    build: &'a Build,
    pub replaced: FxHashMap<Checksum, Class>,
    pub all: FxHashSet<Checksum>,
}

impl<'a> OldClasses<'a> {
    pub fn read(store: &Store, jvms: &[Jvm], build: &'a Build) -> Result<Self> {
        let all: FxHashSet<_> = jvms.iter().flat_map(Jvm::classes).collect();
        let replaced = all.par_iter().filter(|&&checksum| build.with_checksum(checksum).is_none());
        let replaced =
            replaced.map(|&checksum| Ok((checksum, stored_class(store, checksum)?))).collect::<Result<_>>()?;
        Ok(Self { build, replaced, all })
    }

    /// The checksum must be one of `all`.
    pub fn get(&self, checksum: Checksum) -> &Class {
        self.build.with_checksum(checksum).unwrap_or_else(|| &self.replaced[&checksum])
    }

    pub fn methods_of<'j>(&'j self, jvm: &'j Jvm) -> impl Iterator<Item = (Checksum, Member)> {
        jvm.ran.iter().flat_map(|(&class, signatures)| {
            let owner = &self.get(class).info.name;
            signatures.iter().map(move |it| (class, Member { owner: owner.clone(), signature: it.clone() }))
        })
    }
}

pub fn stored_class(store: &Store, checksum: Checksum) -> Result<Class> {
    match store.class_file(checksum)?.and_then(|bytes| Class::parse(bytes, 0).ok()) {
        Some(class) => Ok(class),
        None => Ok(Class::without_code(store.class(checksum)?)),
    }
}

/// A scope is a class, or a set-up that tests of several classes share, such as a Spring context.
pub fn is_in_scope(header: &TestHeader, scope: &str) -> bool {
    let rest = header.identity.class().and_then(|class| class.strip_prefix(scope));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('$'))
        || header.identity.setups.iter().any(|name| name == scope)
}
