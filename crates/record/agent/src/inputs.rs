//! Saves what the tests depend on besides code. It does not pass through the collector, and is in no event log.

use crate::jdbc;
use crate::link::Link;
use crate::scope::{Provenance, Scope, Treatment};
use crate::sync::locked;
use difa_instrument::ClassFile;
use difa_model::{Note, Served, Surroundings, with_slashes};
use difa_project::{Places, TestJvm};
use difa_protocol::{Notice, Welcome};
use difa_recorder::{CoverageLog, ReadLog, StepKind, StepLog, save_launch};
use difa_store::Store;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

pub struct Inputs {
    /// `None` if nothing is recorded.
    store: Option<Store>,
    jvm: u64,
    link: Arc<Link>,
    welcome: Welcome,
    log: Mutex<ReadLog>,
    /// The store has what the JVM was given, without which its reads would be of no use.
    is_described: AtomicBool,
    /// From the time that the JVM is described. It is locked before `log`.
    steps: Mutex<Option<StepLog>>,
    /// It too is locked before `log`.
    pub coverage: Mutex<CoverageLog>,
    lacks_key_probes: AtomicBool,
    has_failed: AtomicBool,
}

impl Inputs {
    pub fn new(store: Option<Store>, jvm: u64, link: Arc<Link>, welcome: Welcome) -> Self {
        let (log, is_described, steps, coverage, lacks_key_probes, has_failed) = Default::default();
        Self { store, jvm, link, welcome, log, is_described, steps, coverage, lacks_key_probes, has_failed }
    }

    /// Adds the probes for shared state to a traced class.
    pub fn watch_traced(&self, bytes: Vec<u8>) -> Vec<u8> {
        let watch = || ClassFile::parse(&bytes).and_then(|class| difa_instrument::watch_shared_state(&class));
        let watched = self.store.is_some().then(watch).transpose();
        self.lacks_key_probes.fetch_or(watched.is_err(), Ordering::Relaxed);
        watched.ok().flatten().flatten().unwrap_or(bytes)
    }

    /// `None` unless the class is a part of a JDBC driver.
    pub fn watch_library(&self, class: &ClassFile) -> Option<Vec<u8>> {
        let hooks = Some(jdbc::hooks(class)).filter(|hooks| self.store.is_some() && !hooks.is_empty())?;
        let hooked = difa_instrument::insert_hooks(class, &hooks);
        hooked.inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed)).ok()
    }

    pub fn with<T: Default>(&self, work: impl FnOnce(&mut ReadLog) -> T) -> T {
        if self.store.is_some() { work(&mut locked(&self.log)) } else { T::default() }
    }

    /// Also if nothing is recorded.
    pub fn log(&self) -> MutexGuard<'_, ReadLog> {
        locked(&self.log)
    }

    /// Whether inputs are noted from the JVM's start.
    pub fn watches_launch(&self) -> bool {
        self.store.is_some() && self.welcome.origin.is_some()
    }

    /// Returns the class path.
    pub fn note_launch(&self, description: &str, scope: &Scope) -> Option<Vec<PathBuf>> {
        let (store, origin) = self.store.as_ref().zip(self.welcome.origin.clone())?;
        let is_traced = |jar: &Path, class: &str| {
            scope.treatment(class, &Provenance { is_jdk: false, location: with_slashes(jar) }) != Treatment::Untraced
        };
        let places = Places { root: origin.root, suite: origin.suite, ..Places::default() };
        let jvm = TestJvm::launched(description, places, &is_traced);
        let class_path = jvm.class_path();
        self.log().set_launched_jvm(jvm, store.salt(), origin.times);
        Some(class_path)
    }

    /// For a JVM in which tests are about to run. Returns whether anything is recorded.
    pub fn save_surroundings(&self, description: &str) -> bool {
        let Some(store) = &self.store else { return false };
        let (jvm, salt) = (TestJvm::parse(description), store.salt());
        let mut keep = |checksum, bytes: &[u8]| Ok(store.save_class_file(checksum, bytes)?);
        if self.welcome.is_for_item && self.save_launch().is_some() {
            locked(&self.steps).get_or_insert_with(|| StepLog::new(store.clone(), self.jvm));
        // A class path that cannot be read is no fault. Its tests lack this note, and so are always due.
        } else if let Ok(surroundings) = difa_project::surroundings(&jvm, salt, &mut keep) {
            self.link.send(Notice::Ready { class_path: Some(jvm.class_path()) });
            locked(&self.coverage).want(surroundings.roots.iter().flat_map(|root| &root.classes).map(|class| &class.0));
            self.take_as_described(&surroundings);
            self.save(store, &Note::Surroundings(salt, surroundings));
            self.log().set_jvm(jvm, salt);
            let mut steps = locked(&self.steps);
            // It has been taken for a helper until now.
            steps.take_if(|steps| steps.roots_of_helper.is_some());
            steps.get_or_insert_with(|| StepLog::new(store.clone(), self.jvm));
        }
        locked(&self.steps).is_some()
    }

    /// Returns the paths of its roots, unless it is described already or cannot be.
    fn save_launch(&self) -> Option<Vec<String>> {
        let store = self.store.as_ref().filter(|_| !self.is_described.load(Ordering::Relaxed))?;
        let saved = self.log().launched_jvm().map(|(jvm, salt)| save_launch(store, self.jvm, jvm, salt));
        let surroundings = saved?.ok()?;
        self.take_as_described(&surroundings);
        Some(surroundings.roots.into_iter().map(|root| root.path).collect())
    }

    fn take_as_described(&self, surroundings: &Surroundings) {
        self.log().loaded.set_surroundings(surroundings);
        self.is_described.store(true, Ordering::Relaxed);
    }

    /// In a helper that goes on. `report` is as for a step.
    pub fn end_window(&self, ended: &Served, next: &Served, ends_start_up: bool, report: Option<&str>) {
        if let Some((store, roots)) = self.store.as_ref().zip(self.save_launch()) {
            locked(&self.steps).insert(StepLog::new(store.clone(), self.jvm)).roots_of_helper = Some(roots);
        }
        self.end_steps_of(ended, report);
        self.log().serve(next);
        self.save_reads();
        if ends_start_up {
            self.log().end_start_up();
            self.save_reads();
        }
    }

    /// Its state dies with it, but not its files.
    pub fn end_last_window(&self, ended: &Served) {
        self.save_launch();
        self.end_steps_of(ended, Some(""));
        self.log().serve(&Served::default());
        self.save_reads();
    }

    fn end_steps_of(&self, ended: &Served, report: Option<&str>) {
        self.log().serve(ended);
        match ended.tests.is_empty() {
            true => ended.setups.iter().for_each(|scope| self.end_step(StepKind::BeforeTests, 0, scope, report)),
            false => self.end_step(StepKind::Test, 0, "", report),
        }
        let later = locked(&self.steps).as_mut().and_then(StepLog::take_later);
        self.store.iter().zip(later).for_each(|(store, note)| self.save(store, &note));
    }

    /// Whether the store has all that the JVM has used so far.
    pub fn is_whole(&self) -> bool {
        self.is_described.load(Ordering::Relaxed)
            && !self.has_failed.load(Ordering::Relaxed)
            && locked(&self.steps).as_ref().is_none_or(|steps| !steps.has_gap)
    }

    pub fn end_step(&self, kind: StepKind, test: u32, scope: &str, report: Option<&str>) {
        if let Some(steps) = &mut *locked(&self.steps) {
            steps.are_keys_unknown |= self.lacks_key_probes.load(Ordering::Relaxed);
            self.check(steps.end_step(kind, test, scope, report, &mut locked(&self.log)));
        }
    }

    /// For the JVM's end, once all else is saved. Only a JVM that ends in order is evidence that its tests pass.
    pub fn finish(&self, is_in_order: bool) {
        let Some(store) = &self.store else { return };
        if self.welcome.is_for_item {
            self.save_launch();
            self.save_reads();
        }
        let is_whole = is_in_order && self.is_whole();
        let steps = locked(&self.steps).take();
        // Any exit ends a test that is a whole process in order.
        let is_cut_short = steps.is_some() && self.log().is_cut_short;
        steps.into_iter().for_each(|mut steps| self.save(store, &steps.take()));
        locked(&self.coverage).take().iter().for_each(|note| self.save(store, note));
        if is_whole && !is_cut_short && !self.has_failed.load(Ordering::Relaxed) {
            self.check(store.seal(self.jvm));
        }
    }

    pub fn save_reads(&self) {
        let reads = if self.is_described.load(Ordering::Relaxed) { self.log().take() } else { Vec::new() };
        if !reads.is_empty()
            && let Some(store) = &self.store
        {
            self.save(store, &Note::Reads(reads));
        }
    }

    fn save(&self, store: &Store, note: &Note) {
        self.check(store.save_note(self.jvm, note));
    }

    fn check(&self, saved: difa_store::Result<()>) {
        if let Err(error) = saved {
            self.has_failed.store(true, Ordering::Relaxed);
            self.link.send(Notice::Failure(error.to_string()));
        }
    }
}
