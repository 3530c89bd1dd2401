//! The thread that logs and analyses, while the program goes on.

use crate::notices::Notices;
use difa_model::Outcome;
use difa_protocol::{AgentOptions, Notice};
use difa_recorder::{Recorder, Settings};
use difa_store::Store;
use difa_trace::{LogWriter, Message, Session};
use rustc_hash::FxHashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};

/// With full batches, about 32 MB.
const QUEUED_JOBS: usize = 160;

pub enum Job {
    Accept(Message),
    Acknowledge(SyncSender<()>),
}

pub fn start(options: &AgentOptions, session: Session, notices: Arc<Notices>) -> Result<SyncSender<Job>, String> {
    let mut log = options.log.as_deref().map(|folder| Log::create(folder, &session)).transpose()?;
    let path = options.store.clone().unwrap_or_else(Store::default_path);
    let store =
        (!options.log_only).then(|| Store::open_or_create(&path)).transpose().map_err(|error| error.to_string())?;
    let settings = Settings { types: options.profile, memory_limit: options.memory, resume: options.resume };
    let (sender, jobs) = sync_channel(QUEUED_JOBS);
    let work = move || {
        let mut recorder = store.map(|store| Recorder::new(session, store, settings));
        for job in jobs {
            let message = match job {
                Job::Accept(message) => message,
                Job::Acknowledge(done) => {
                    let _ = done.send(());
                    continue;
                }
            };
            match log.as_mut().map(|log| log.write(&message)) {
                Some(Ok(Some(logged))) if recorder.is_none() => notices.send(logged),
                Some(Err(problem)) => {
                    notices.send(Notice::Failure(problem));
                    log = None;
                }
                _ => {}
            }
            if let Some(recorder) = &mut recorder {
                recorder.accept(message, |notice| notices.send(notice));
            }
        }
    };
    std::thread::Builder::new()
        .name("difa-collector".into())
        .spawn(work)
        .map_err(|error| format!("cannot start a thread: {error}"))?;
    Ok(sender)
}

struct Log {
    path: PathBuf,
    writer: LogWriter<File>,
    is_shared: bool,
    process_name: Option<String>,
    running: FxHashMap<u32, String>,
}

impl Log {
    fn create(folder: &Path, session: &Session) -> Result<Self, String> {
        // Names sort by time, so that a replay of the folder ends with the newest run of each test.
        let path = folder.join(format!("{:013}-{:016x}.difalog", session.started_at.as_millis(), session.jvm));
        let writer = std::fs::create_dir_all(folder).and_then(|()| LogWriter::new(File::create_new(&path)?, session));
        let writer = writer.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        Ok(Self { path, writer, is_shared: session.is_shared, process_name: None, running: FxHashMap::default() })
    }

    /// Gives a notice if the message completes a test in the log.
    fn write(&mut self, message: &Message) -> Result<Option<Notice>, String> {
        self.writer.write(message).map_err(|error| format!("cannot write {}: {error}", self.path.display()))?;
        self.is_shared |= matches!(message, Message::TestBegan { .. } | Message::Scope { .. });
        let mut ended = None;
        match message {
            Message::ProcessNamed(name) => self.process_name = Some(name.clone()),
            Message::TestBegan { test, name, .. } => drop(self.running.insert(*test, name.clone())),
            Message::TestEnded { test, outcome, .. } => ended = self.running.remove(test).zip(*outcome),
            Message::Status(status) if !self.is_shared => {
                ended = self.process_name.take().zip(Some(Outcome::of_status(*status)))
            }
            _ => {}
        }
        Ok(ended.map(|(name, outcome)| Notice::TestSaved { name, outcome, incomplete: None }))
    }
}
