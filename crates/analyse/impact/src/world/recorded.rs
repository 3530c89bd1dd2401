//! What the store knows of the JVMs that ran its tests. Each test is judged against the build that its own JVM saw.

use super::build::Build;
use super::class::Class;
use anyhow::Result;
use difa_model::{
    Checksum, Coverage, Input, Names, Note, Profile, ProfileTypes, Read, Reader, STARTS_PROCESS, Setup, Steps,
    Surroundings, TestHeader,
};
use difa_store::{JvmRecord, Store};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const DAMAGED: &str = "a part of its recording is lost or damaged";
const UNFINISHED: &str = "its JVM did not end in order, or its build failed though no test did";
const UNFINISHED_HELPER: &str = "another JVM that worked for it could not be followed to the end";
const EARLIER: &str = "an earlier release recorded it";

/// The tests of one module that shared a JVM, or those that a helper served.
#[derive(Clone, Default)]
pub struct Jvm {
    pub id: u64,
    pub tests: Vec<usize>,
    pub setups: Vec<Setup>,
    /// Replayed logs lack them, as do whole processes that the gate did not run.
    pub surroundings: Option<Arc<Surroundings>>,
    /// For a launched JVM: what it has alike with others.
    pub shared: Option<Checksum>,
    pub is_helper: bool,
    /// By test: the JVMs that this one stands for, where it stands for several that each were a whole process.
    pub sources: FxHashMap<usize, Vec<u64>>,
    /// The helpers under the processes that it started, each with for whom.
    pub started: Vec<(Reader, u64)>,
    /// By item, or by a driver's test: the file without which it is gone.
    pub launches: FxHashMap<String, Option<String>>,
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
        let jvms = Self::read_notes(store, headers, tests)?;
        jvms.into_par_iter().map(|jvm| jvm.with_methods(store, headers, true)).collect()
    }

    /// They lack what ran, until [`Self::with_methods`].
    pub fn read_notes(store: &Store, headers: &[&TestHeader], tests: impl Iterator<Item = usize>) -> Result<Vec<Self>> {
        let mut by_jvm = BTreeMap::<_, Vec<_>>::new();
        tests.for_each(|test| {
            by_jvm.entry((headers[test].jvm, headers[test].identity.module())).or_default().push(test)
        });
        let (records, mut known) =
            (store.jvm_records(&by_jvm.keys().map(|key| key.0).collect())?, FxHashMap::default());
        let read = |((id, module), tests)| {
            Self { id, tests, ..Self::default() }.with_record(&records[&id], module, &mut known)
        };
        Ok(by_jvm.into_iter().map(read).collect())
    }

    /// `known` keeps the surroundings that launched JVMs share.
    pub fn with_record(
        mut self,
        record: &JvmRecord,
        module: Option<&str>,
        known: &mut FxHashMap<Checksum, Arc<Surroundings>>,
    ) -> Self {
        if record.is_damaged {
            return self.into_damaged();
        }
        self.shared = record.shared.as_ref().map(|shared| shared.0);
        record.notes().for_each(|note| self.take(note, module, known));
        if self.is_helper && (self.shared.is_none() || !record.is_whole) {
            return Self { flaw: Some(UNFINISHED_HELPER), ..self.into_damaged() };
        }
        self.flaw = self.flaw.or((self.surroundings.is_some() && !record.is_whole).then_some(UNFINISHED));
        self.follow_processes(record);
        self.reads.sort();
        Self { steps: record.steps(), setups: record.setups.clone(), ..self }
    }

    /// Without `wants_signatures`, a launched JVM learns only the classes that ran.
    pub fn with_methods(mut self, store: &Store, headers: &[&TestHeader], wants_signatures: bool) -> Result<Self> {
        if !self.is_damaged() && (self.ran.is_empty() || self.surroundings.is_none() || self.flaw.is_some()) {
            self.read_profiles(store, headers, wants_signatures)?;
        }
        for (_, class, signature) in self.setups.iter().flat_map(|setup| &setup.methods) {
            self.ran.entry(*class).or_default().insert(signature.clone());
        }
        Ok(self)
    }

    /// What it ran for one of its tests.
    pub fn profile(&self, store: &Store, test: usize, header: &TestHeader, types: ProfileTypes) -> Result<Profile> {
        let read = |&jvm: &u64| {
            let part = (self.is_helper || !header.helpers.is_empty()).then(|| store.part(jvm, &header.name, types));
            anyhow::Ok(match part.transpose()?.flatten() {
                Some((_, part)) => part,
                None if self.is_helper => Profile::default(),
                None => store.listed_profile(header, types)?,
            })
        };
        let jvms = self.sources.get(&test).map_or(std::slice::from_ref(&self.id), Vec::as_slice);
        Ok(Profile::joined(jvms.iter().map(read).collect::<Result<_>>()?))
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
        matches!(self.flaw, Some(DAMAGED | UNFINISHED_HELPER))
    }

    fn into_damaged(self) -> Self {
        Self { id: self.id, tests: self.tests, is_helper: self.is_helper, flaw: Some(DAMAGED), ..Self::default() }
    }

    fn take(&mut self, note: &Note, module: Option<&str>, known: &mut FxHashMap<Checksum, Arc<Surroundings>>) {
        match note {
            // A test that is no method does not say its module.
            Note::Surroundings(salt, it) if module.is_none() || it.module.as_deref() == module => {
                let own = || Arc::new(it.clone());
                let surroundings = self.shared.map_or_else(own, |key| known.entry(key).or_insert_with(own).clone());
                (self.salt, self.surroundings) = (*salt, Some(surroundings));
            }
            Note::EarlierSurroundings(_) => self.flaw = Some(EARLIER),
            Note::Reads(reads) => self.reads.extend_from_slice(reads),
            Note::Ran(ran) => self.ran.extend(ran.clone()),
            Note::Coverage(coverage) => self.coverage = Some(coverage.clone()),
            Note::Launch { test, file, reads } => {
                self.launches.insert(test.clone(), file.clone());
                self.reads.extend(reads.iter().map(|read| Read::by(Reader::Test(test.clone()), read.clone())));
            }
            Note::Surroundings(..) | Note::Shared(_) | Note::Steps(_) | Note::LaterSteps(..) | Note::Process { .. } => {
            }
        }
    }

    /// Puts what each process did in the place of its start.
    fn follow_processes(&mut self, record: &JvmRecord) {
        let followed = record.notes().filter_map(|note| match note {
            Note::Process { number, helpers, reads } => Some((Input::Process(*number), (helpers, reads))),
            _ => None,
        });
        let followed: FxHashMap<_, _> = followed.collect();
        for start in Vec::from_iter(self.reads.extract_if(.., |read| matches!(read.input, Input::Process(_)))) {
            let Some(&(helpers, reads)) = followed.get(&start.input) else {
                self.reads.push(Read { input: Input::Unseen(STARTS_PROCESS.into()), ..start });
                continue;
            };
            self.started.extend(helpers.iter().map(|&helper| (start.reader.clone(), helper)));
            self.reads.extend(reads.iter().map(|read| Read::by(start.reader.clone(), read.clone())));
        }
    }

    fn read_profiles(&mut self, store: &Store, headers: &[&TestHeader], wants_signatures: bool) -> Result<()> {
        for batch in self.tests.clone().chunks(256) {
            let read = |&test: &usize| match wants_signatures || self.is_helper || !headers[test].helpers.is_empty() {
                true => Ok(self.profile(store, test, headers[test], ProfileTypes::NONE)?.names),
                false => Ok(Names { classes: store.classes_of(&headers[test].name)?, ..Names::default() }),
            };
            for names in batch.par_iter().map(read).collect::<Result<Vec<_>>>()? {
                self.test_code.extend(names.classes.iter().filter(|it| it.is_test_code).map(|it| it.checksum));
                names
                    .classes
                    .iter()
                    .filter(|_| !wants_signatures)
                    .for_each(|it| _ = self.ran.entry(it.checksum).or_default());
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
