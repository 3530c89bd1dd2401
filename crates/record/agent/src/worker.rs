//! The thread that logs and analyses, while the program goes on.

use crate::link::Link;
use crate::pipe::{BATCH_BYTES, Job};
use difa_protocol::{AgentOptions, Notice};
use difa_recorder::{MemoryUse, Recorder, Settings};
use difa_store::Store;
use difa_trace::{LogWriter, Message, Session, log_name_ending};
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

const MOST_QUEUED_JOBS: usize = 48;

/// Counts what the library holds, of which the collector can estimate only its tests' part.
#[global_allocator]
static ALLOCATOR: cap::Cap<std::alloc::System> = cap::Cap::new(std::alloc::System, usize::MAX);

/// The limit in bytes, and how much of it the table of objects takes.
pub struct Memory {
    pub limit: usize,
    pub of_objects: AtomicUsize,
}

struct Worker {
    log: Option<Log>,
    /// `None` once a log that was all that there is to keep has failed.
    recorder: Option<Recorder>,
    is_log_only: bool,
    link: Arc<Link>,
}

pub fn start(
    options: &AgentOptions,
    store: Option<Store>,
    session: Session,
    link: Arc<Link>,
    memory: Arc<Memory>,
) -> Result<SyncSender<Job>, String> {
    let log = options.log.as_deref().map(|folder| Log::create(folder, &session)).transpose()?;
    let is_log_only = options.log_only;
    let settings = Settings { types: options.profile, memory_limit: memory.limit, resume: options.resume };
    let queued_jobs = (memory.limit / 16 / BATCH_BYTES).min(MOST_QUEUED_JOBS);
    let (sender, jobs) = sync_channel(queued_jobs);
    crate::sync::spawn("difa-collector", move || {
        let recorder = Some(Recorder::new(session, store, settings));
        let mut worker = Worker { log, recorder, is_log_only, link: link.clone() };
        let other_bytes = || queued_jobs * BATCH_BYTES + memory.of_objects.load(Ordering::Relaxed);
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| worker.work(jobs, other_bytes))) {
            let reason = difa_recorder::panic_message(&*panic);
            link.send(Notice::Failure(format!("the agent failed, and saves no more tests: {reason}")));
        }
    })?;
    Ok(sender)
}

impl Worker {
    fn work(&mut self, jobs: Receiver<Job>, other_bytes: impl Fn() -> usize) {
        for job in jobs {
            match job {
                Job::Acknowledge(done) => drop(done.send(())),
                Job::Interrupt => self.recorder.iter_mut().for_each(Recorder::interrupt),
                Job::Accept(message) => {
                    self.write_log(&message);
                    if let Some(recorder) = &mut self.recorder {
                        recorder.set_memory_use(MemoryUse {
                            beside_tests: other_bytes(),
                            allocated: ALLOCATOR.allocated(),
                        });
                        recorder.accept(message, |notice| self.link.send(notice));
                    }
                }
            }
        }
    }

    fn write_log(&mut self, message: &Message) {
        let Some(Log { path, writer }) = &mut self.log else { return };
        if let Err(error) = writer.write(message) {
            self.link.send(Notice::Failure(format!("cannot write {}: {error}", path.display())));
            self.log = None;
            self.recorder.take_if(|_| self.is_log_only);
        }
    }
}

struct Log {
    path: PathBuf,
    writer: LogWriter<File>,
}

impl Log {
    fn create(folder: &Path, session: &Session) -> Result<Self, String> {
        // Names sort by time, so that a replay of the folder ends with the newest run of each test.
        let path = folder.join(format!("{:013}{}", session.started_at.as_millis(), log_name_ending(session.jvm)));
        let writer = std::fs::create_dir_all(folder).and_then(|()| LogWriter::new(File::create_new(&path)?, session));
        let writer = writer.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        Ok(Self { path, writer })
    }
}
