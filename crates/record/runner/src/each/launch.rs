//! Notes for the gate what an item uses outside its JVMs.

use crate::each::items::Item;
use crate::helping::scripts::{Reads, Start};
use crate::session::plan::Session;
use anyhow::Result;
use difa_model::{Input, Note};
use difa_project::resolved;
use difa_protocol::FileTimes;
use std::path::{Path, PathBuf};

const HAS_SECRET: &str = "has a secret in its name, which is not kept";

pub struct Launch {
    start: Start,
    file: Option<String>,
    reads: Reads,
}

impl Launch {
    /// Before the item can change its own file. `None` unless the run is the gate's.
    pub fn begin(session: &Session, item: &Item) -> Option<Self> {
        let setting = Some(&session.setting).filter(|setting| setting.is_for_gate)?;
        let here = std::env::current_dir().ok()?;
        let path = resolved(&here.join(&item.text));
        let (scripts, mut reads) = (&setting.scripts, vec![setting.command_read()]);
        let times = session.item_times();
        let file = Path::new(&item.text).exists().then(|| scripts.places.name(&path));
        match file {
            Some(_) => reads.extend(scripts.reads_of_file(&path, &FileTimes::since(std::time::SystemTime::now()))),
            None if item.name != item.text => reads.push((Input::Unseen(HAS_SECRET.into()), 0)),
            None => {}
        }
        Some(Self { start: scripts.begin(&item.fill(&session.plan.command), &here, times), file, reads })
    }

    /// `is_saved` says that the store has the item as it has just run.
    pub fn end(mut self, session: &Session, item: &Item, is_saved: bool, class_paths: &[&PathBuf]) -> Result<()> {
        self.reads.extend(session.setting.scripts.end(self.start, class_paths, &|_| true));
        let Some(store) = session.plan.store.as_ref().filter(|_| is_saved) else { return Ok(()) };
        self.reads.sort();
        self.reads.dedup();
        let note = Note::Launch { test: item.name.clone(), file: self.file, reads: self.reads };
        Ok(store.save_note(store.header(&item.name)?.jvm, &note)?)
    }
}
