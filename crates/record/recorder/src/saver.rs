//! Puts the collector's output into the store, so that a write that fails leaves every test as whole as it was.

use crate::parts::Parts;
use difa_collector::Output;
use difa_model::{
    Checksum, ClassInfo, Failure, Note, Outcome, Profile, ProfileTypes, RULES_VERSION, Setup, SetupKind, TestHeader,
};
use difa_protocol::Notice;
use difa_store::{Store, StoreError};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub struct Saver {
    store: Option<Store>,
    jvm: u64,
    resume: bool,
    pub is_interrupted: bool,
    /// The collector gives each class once, so these are tried again for each test that names them.
    unsaved_classes: Vec<Arc<ClassInfo>>,
    /// The methods that any test ran, by class.
    ran: BTreeMap<Checksum, BTreeSet<String>>,
    tests: usize,
    parts: Parts,
}

impl Saver {
    pub fn new(store: Option<Store>, jvm: u64, resume: bool) -> Self {
        let (unsaved_classes, ran, parts) = Default::default();
        Self { store, jvm, resume, is_interrupted: false, unsaved_classes, ran, tests: 0, parts }
    }

    pub fn store(&self) -> Option<&Store> {
        self.store.as_ref()
    }

    pub fn save(&mut self, output: Output) -> Option<Notice> {
        if let Output::Test(_, profile) = &output {
            self.note_methods(profile);
        }
        let saved = match (output, &self.store) {
            (Output::Skipped(name), _) => Ok(Some(Notice::TestSkipped { name, is_stored: false })),
            (Output::Test(header, _), None) => Ok(Some(saved(*header))),
            (Output::Outcome(name, outcome), None) => Ok(Some(Notice::TestSaved { name, outcome, incomplete: None })),
            (_, None) => Ok(None),
            (Output::Class(class), Some(store)) if store.has_class(class.checksum) => Ok(None),
            (Output::Class(class), Some(store)) => {
                store.save_class(&class).map(|()| None).inspect_err(|_| self.unsaved_classes.push(class))
            }
            (Output::Outline(class, _), Some(store)) if store.has_outline(class) => Ok(None),
            (Output::Outline(class, outline), Some(store)) => store.save_outline(class, &outline).map(|()| None),
            (Output::Failure(name, failure), Some(store)) => self.save_failure(store, &name, failure).map(|()| None),
            (Output::Setup(setup), Some(store)) => store.save_setup(&setup).map(|()| unattributed(&setup)),
            (Output::Test(header, profile), Some(store)) => Ok(Some(self.save_test(store, *header, &profile))),
            (Output::Window { served, ends_start_up, header, profile }, Some(store)) => {
                self.parts.save(store, (served, ends_start_up), &header, &profile).map(|()| None)
            }
            (Output::Outcome(name, outcome), Some(store)) => self.save_outcome(store, &name, outcome),
        };
        saved.unwrap_or_else(|error| Some(Notice::Failure(error.to_string())))
    }

    /// A test may have left state for others, which outlasts its own profile once it is recorded again.
    pub fn save_what_ran(&mut self) -> Option<Notice> {
        let store = self.store.as_ref().filter(|_| self.tests > 1)?;
        let saved = store.save_note(self.jvm, &Note::Ran(std::mem::take(&mut self.ran)));
        saved.err().map(|error| Notice::Failure(error.to_string()))
    }

    fn note_methods(&mut self, profile: &Profile) {
        self.tests += 1;
        for method in &profile.names.methods {
            let ran = self.ran.entry(profile.names.classes[method.class as usize].checksum).or_default();
            if !ran.contains(&method.signature) {
                ran.insert(method.signature.clone());
            }
        }
    }

    fn save_test(&self, store: &Store, mut header: TestHeader, profile: &Profile) -> Notice {
        let keeps_earlier = (self.is_interrupted && earlier_whole(store, &header.name).is_some())
            || (self.resume && is_same_as_stored(store, &header, profile));
        if keeps_earlier {
            return Notice::TestSkipped { name: header.name, is_stored: true };
        }
        inherit_suites(store, &mut header);
        let earlier_run = earlier_run(store, &header).map_or(Ok(()), |setup| store.save_setup(&[setup]));
        inherit_last_pass(store, &mut header, profile);
        let is_named = |class: &&Arc<ClassInfo>| profile.names.classes.iter().any(|own| own.checksum == class.checksum);
        let classes = self.unsaved_classes.iter().filter(is_named).try_for_each(|class| store.save_class(class));
        let save = || match header.incomplete {
            Some(_) if profile.names.classes.is_empty() => store.save_without_rows(&header),
            _ => store.save_test(&header, profile).map(|()| header.incomplete.clone()),
        };
        match classes.and(earlier_run).and_then(|()| save()) {
            Ok(incomplete) => saved(TestHeader { incomplete, ..header }),
            Err(error) => Notice::TestUnsaved { name: header.name, cause: error.to_string() },
        }
    }

    /// Changes only a test that this JVM has saved, and not an earlier one that is still in its place.
    fn save_outcome(&self, store: &Store, name: &str, outcome: Outcome) -> Result<Option<Notice>, StoreError> {
        let Some(header) = store.header(name).ok().filter(|header| header.jvm == self.jvm) else { return Ok(None) };
        store.update_header(name, |header| header.outcome = outcome)?;
        Ok(Some(saved(TestHeader { outcome, ..header })))
    }

    fn save_failure(&self, store: &Store, name: &str, failure: Failure) -> Result<(), StoreError> {
        let is_own = store.header(name).is_ok_and(|header| header.last_jvm() == self.jvm);
        if is_own { store.update_header(name, |header| header.note_failure(failure)) } else { Ok(()) }
    }
}

fn saved(header: TestHeader) -> Notice {
    Notice::TestSaved { name: header.name, outcome: header.outcome, incomplete: header.incomplete }
}

fn unattributed(setup: &[Setup]) -> Option<Notice> {
    let unattributed = setup.iter().filter(|setup| setup.kind == SetupKind::Unattributed);
    let methods = unattributed.map(|setup| setup.methods.len() as u64).sum();
    (methods > 0).then_some(Notice::Unattributed { methods })
}

/// What the test ran the last time, if that was in this JVM too: a suite may run it again with other parameters.
fn earlier_run(store: &Store, header: &TestHeader) -> Option<Setup> {
    store.header(&header.name).ok().filter(|earlier| earlier.jvm == header.jvm && header.identity.class.is_some())?;
    let names = store.profile(&header.name, ProfileTypes::NONE).ok()?.names;
    Some(Setup::of_names(header.jvm, &header.name, &names))
}

/// A test may run in a suite in one JVM and then alone in another, and a selection must know of the suite. Only what
/// was seen passes on, so a test that leaves its suite is soon rid of it.
fn inherit_suites(store: &Store, header: &mut TestHeader) {
    if header.identity.method.is_some()
        && header.identity.suites.is_empty()
        && let Ok(TestHeader { identity: earlier, .. }) = store.header(&header.name)
        && !(earlier.suites.is_empty() || earlier.has_inherited_suites)
    {
        (header.identity.suites, header.identity.has_inherited_suites) = (earlier.suites, true);
    }
}

/// Notes the builds that the test ran when it last passed, where they differ from those that it has run now.
fn inherit_last_pass(store: &Store, header: &mut TestHeader, profile: &Profile) {
    if header.outcome == Outcome::Pass {
        return;
    }
    let Ok(earlier) = store.header(&header.name) else { return };
    header.passed_earlier_in = earlier.passed_in();
    if (earlier.outcome == Outcome::Pass || !earlier.passed_with.is_empty())
        && let Ok(ran) = store.classes_of(&header.name)
    {
        let mut builds: BTreeMap<_, _> = ran.iter().map(|class| (class.name.as_str(), class.checksum)).collect();
        let before = earlier.passed_with.iter().filter(|_| earlier.outcome != Outcome::Pass);
        builds.extend(before.map(|(class, build)| (class.as_str(), *build)));
        let now: BTreeMap<_, _> = profile.names.classes.iter().map(|it| (it.name.as_str(), it.checksum)).collect();
        let has_changed = |(class, build): &(&str, u64)| now.get(class).is_some_and(|now| now != build);
        header.passed_with =
            builds.into_iter().filter(has_changed).map(|(class, build)| (class.into(), build)).collect();
    }
}

fn earlier_whole(store: &Store, name: &str) -> Option<TestHeader> {
    store.header(name).ok().filter(|header| header.incomplete.is_none() && store.is_intact(name))
}

/// Whether the store has this test whole, with these types and rules, and from the classes that are running now.
fn is_same_as_stored(store: &Store, new: &TestHeader, profile: &Profile) -> bool {
    let is_enough = |old: TestHeader| old.rules_version == RULES_VERSION && new.types.without(old.types).is_empty();
    earlier_whole(store, &new.name).is_some_and(is_enough)
        && store.profile(&new.name, ProfileTypes::NONE).is_ok_and(|old| old.names.classes == profile.names.classes)
}
