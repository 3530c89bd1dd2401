//! Saves what the tests depend on besides code. It does not pass through the collector, and is in no event log.

use crate::link::Link;
use crate::locked;
use crate::scope::{Provenance, Scope, Treatment};
use difa_builds::TestJvm;
use difa_builds::location_of_folder;
use difa_model::Note;
use difa_protocol::{AgentOptions, Notice};
use difa_recorder::ReadLog;
use difa_store::Store;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub struct Inputs {
    /// `None` if nothing is recorded.
    store: Option<PathBuf>,
    jvm: u64,
    link: Arc<Link>,
    log: Mutex<ReadLog>,
}

impl Inputs {
    pub fn new(options: &AgentOptions, jvm: u64, link: Arc<Link>) -> Self {
        let store =
            (!options.log_only && !options.discard).then(|| options.store.clone().unwrap_or_else(Store::default_path));
        Self { store, jvm, link, log: Mutex::default() }
    }

    pub fn with<T: Default>(&self, work: impl FnOnce(&mut ReadLog) -> T) -> T {
        if self.store.is_some() { work(&mut locked(&self.log)) } else { T::default() }
    }

    pub fn save_surroundings(&self, description: &str, scope: &Scope) {
        let Some(store) = self.open_store() else { return };
        let jvm = TestJvm::parse(description);
        // A class path that cannot be read is no fault. Its tests lack this note, and so are always due.
        let found = difa_builds::surroundings(&jvm, &mut |checksum, bytes| Ok(store.save_class_file(checksum, bytes)?));
        if let Ok(surroundings) = found {
            for root in &surroundings.roots {
                let folder = jvm.places.root.join(&root.path);
                let provenance = Provenance { is_jdk: false, location: location_of_folder(&folder) };
                let untraced =
                    root.classes.iter().filter(|it| scope.treatment(&it.0, &provenance) == Treatment::Untraced);
                let files = untraced.map(|(class, _)| folder.join(class.replace('.', "/") + ".class"));
                files.filter(|file| file.is_file()).for_each(|file| self.with(|log| log.note_untraced(&file)));
            }
            self.save(&store, &Note::Surroundings(surroundings));
            self.with(|log| log.set_jvm(jvm));
        }
    }

    pub fn save_reads(&self) {
        let reads = self.with(ReadLog::take);
        if !reads.is_empty()
            && let Some(store) = self.open_store()
        {
            self.save(&store, &Note::Reads(reads));
        }
    }

    fn open_store(&self) -> Option<Store> {
        Store::open(self.store.as_ref()?).map_err(|error| self.link.send(Notice::Failure(error.to_string()))).ok()
    }

    fn save(&self, store: &Store, note: &Note) {
        if let Err(error) = store.save_note(self.jvm, note) {
            self.link.send(Notice::Failure(error.to_string()));
        }
    }
}
