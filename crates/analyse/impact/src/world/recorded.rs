//! What the store knows of the JVMs that ran its tests. Each test is judged against the build that its own JVM saw.

use super::build::Build;
use super::class::Class;
use anyhow::Result;
use difa_model::{Checksum, Coverage, Note, ProfileTypes, Read, Setup, Steps, Surroundings, TestHeader};
use difa_store::{JvmRecord, Store};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

const DAMAGED: &str = "a part of its recording is lost or damaged";
const UNFINISHED: &str = "its JVM did not end in order, or its build failed though no test did";
const EARLIER: &str = "an earlier release recorded it";

/// The tests of one module that shared a JVM.
#[derive(Default)]
pub struct Jvm {
    pub id: u64,
    pub tests: Vec<usize>,
    pub setups: Vec<Setup>,
    /// Replayed logs lack them, as do tests that are whole processes.
    pub surroundings: Option<Surroundings>,
    /// Of the slow digests in those and in the reads.
    pub salt: u64,
    pub reads: Vec<Read>,
    pub steps: Steps,
    /// If JaCoCo was at work.
    pub coverage: Option<Coverage>,
    /// Why none of its tests may be skipped.
    pub flaw: Option<&'static str>,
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
        let records = store.jvm_records(&jvms.keys().map(|key| key.0).collect())?;
        let read = |((id, module), mut jvm): ((u64, Option<&str>), Self)| {
            jvm.id = id;
            if records[&id].is_damaged {
                return Ok(jvm.into_damaged());
            }
            jvm.take(&records[&id], module);
            if jvm.ran.is_empty() || jvm.surroundings.is_none() || jvm.flaw.is_some() {
                jvm.read_profiles(store, headers)?;
            }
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

    /// Takes it for damaged unless each of its classes is in the build or in the store.
    pub fn checked_against(self, store: &Store, build: &Build) -> Self {
        let roots = self.surroundings.iter().flat_map(|surroundings| &surroundings.roots);
        let copied: FxHashSet<_> = roots.flat_map(|root| &root.classes).map(|class| class.1).collect();
        let is_there = |class| {
            build.with_checksum(class).is_some()
                || if copied.contains(&class) {
                    matches!(store.class_file(class), Ok(Some(_)))
                } else {
                    store.has_class(class)
                }
        };
        if self.classes().all(is_there) { self } else { self.into_damaged() }
    }

    /// Nothing is known of such a JVM but its tests.
    pub fn is_damaged(&self) -> bool {
        self.flaw == Some(DAMAGED)
    }

    fn into_damaged(self) -> Self {
        Self { id: self.id, tests: self.tests, flaw: Some(DAMAGED), ..Self::default() }
    }

    fn take(&mut self, record: &JvmRecord, module: Option<&str>) {
        for note in &record.notes {
            match note {
                // A test that is no method does not say its module.
                Note::Surroundings(salt, it) if module.is_none() || it.module.as_deref() == module => {
                    (self.salt, self.surroundings) = (*salt, Some(it.clone()));
                    self.flaw = (!record.is_whole).then_some(UNFINISHED);
                }
                Note::Surroundings(..) => {}
                Note::EarlierSurroundings(_) => self.flaw = Some(EARLIER),
                Note::Reads(reads) => self.reads.extend_from_slice(reads),
                Note::Ran(ran) => self.ran.extend(ran.clone()),
                Note::Steps(steps) => self.steps = steps.clone(),
                Note::Coverage(coverage) => self.coverage = Some(coverage.clone()),
            }
        }
        self.reads.sort();
        self.setups = record.setups.clone();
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
}

pub fn stored_class(store: &Store, checksum: Checksum) -> Result<Class> {
    match store.class_file(checksum).ok().flatten().and_then(|bytes| Class::parse(bytes, 0).ok()) {
        Some(class) => Ok(class),
        None => Ok(Class::without_code(store.class(checksum)?)),
    }
}

/// The scopes whose set-up serves a test: its class and those around it, what it shares with tests of other classes,
/// such as a Spring context, and its own earlier runs.
pub fn scopes_of(header: &TestHeader) -> impl Iterator<Item = &str> {
    let class = header.identity.class();
    let enclosing = class.into_iter().flat_map(|class| class.match_indices('$').map(|(end, _)| &class[..end]));
    enclosing.chain(class).chain(header.identity.setups.iter().map(String::as_str)).chain([header.name.as_str()])
}

pub fn is_in_scope(header: &TestHeader, scope: &str) -> bool {
    scopes_of(header).any(|own| own == scope)
}
