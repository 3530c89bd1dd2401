//! Saves what the tests depend on besides code. It does not pass through the collector, and is in no event log.

use crate::jdbc;
use crate::link::Link;
use crate::scope::{Provenance, Scope, Treatment};
use crate::sync::locked;
use difa_instrument::ClassFile;
use difa_model::Note;
use difa_project::TestJvm;
use difa_project::location_of_folder;
use difa_protocol::Notice;
use difa_recorder::{CoverageLog, ReadLog, StepKind, StepLog};
use difa_store::Store;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

pub struct Inputs {
    /// `None` if nothing is recorded.
    store: Option<Store>,
    jvm: u64,
    link: Arc<Link>,
    log: Mutex<ReadLog>,
    /// From the time that the JVM is described. It is locked before `log`.
    steps: Mutex<Option<StepLog>>,
    /// It too is locked before `log`.
    pub coverage: Mutex<CoverageLog>,
    lacks_key_probes: AtomicBool,
    has_failed: AtomicBool,
}

impl Inputs {
    pub fn new(store: Option<Store>, jvm: u64, link: Arc<Link>) -> Self {
        let (log, steps, coverage, lacks_key_probes, has_failed) = Default::default();
        Self { store, jvm, link, log, steps, coverage, lacks_key_probes, has_failed }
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

    /// Returns whether anything is recorded.
    pub fn save_surroundings(&self, description: &str, scope: &Scope) -> bool {
        let Some(store) = &self.store else { return false };
        let (jvm, salt) = (TestJvm::parse(description), store.salt());
        // A class path that cannot be read is no fault. Its tests lack this note, and so are always due.
        let found =
            difa_project::surroundings(&jvm, salt, &mut |checksum, bytes| Ok(store.save_class_file(checksum, bytes)?));
        if let Ok(surroundings) = found {
            for root in &surroundings.roots {
                locked(&self.coverage).want(root.classes.iter().map(|class| &class.0));
                let folder = jvm.places.root.join(&root.path);
                let provenance = Provenance { is_jdk: false, location: location_of_folder(&folder) };
                let untraced =
                    root.classes.iter().filter(|it| scope.treatment(&it.0, &provenance) == Treatment::Untraced);
                let files = untraced.map(|(class, _)| folder.join(class.replace('.', "/") + ".class"));
                files.filter(|file| file.is_file()).for_each(|file| self.with(|log| log.note_untraced(&file)));
            }
            self.save(store, &Note::Surroundings(salt, surroundings));
            self.with(|log| log.set_jvm(jvm, salt));
            locked(&self.steps).get_or_insert_with(|| StepLog::new(store.clone(), self.jvm));
        }
        locked(&self.steps).is_some()
    }

    pub fn end_step(&self, kind: StepKind, test: u32, scope: &str, report: Option<&str>) {
        if let Some(steps) = &mut *locked(&self.steps) {
            steps.are_keys_unknown |= self.lacks_key_probes.load(Ordering::Relaxed);
            self.check(steps.end_step(kind, test, scope, report, &mut locked(&self.log)));
        }
    }

    /// For the JVM's end, once all else is saved. Only a JVM that ends in order is evidence that its tests pass.
    pub fn finish(&self, is_in_order: bool) {
        let Some(mut steps) = locked(&self.steps).take() else { return };
        let Some(store) = &self.store else { return };
        self.save(store, &steps.take());
        locked(&self.coverage).take().iter().for_each(|note| self.save(store, note));
        if is_in_order && !(steps.has_gap || locked(&self.log).is_cut_short || self.has_failed.load(Ordering::Relaxed))
        {
            self.check(store.seal(self.jvm));
        }
    }

    pub fn save_reads(&self) {
        let reads = self.with(ReadLog::take);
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
