//! A long-lived JVM that calls `main` once for each item. `difa.agent.Reuse` is the other side.
//!
//! Requests and replies go through a folder, so that the standard streams stay the program's own. For each item we
//! write the file `request` (the name and the arguments, each ended by a zero byte) and a byte to the FIFO `go`. The
//! FIFO `replies` brings one byte when the JVM is ready, and one when a test is saved: `p`, `f` or `t` for its outcome,
//! in upper case if the JVM is then unfit for another.

use crate::each::{Attempt, Each, Reach};
use crate::items::Item;
use crate::java_command::JavaCommand;
use crate::notices::Heard;
use crate::session::Session;
use crate::supervised::{Mode, Supervised};
use anyhow::{Result, bail};
use difa_model::Outcome;
use difa_protocol::AgentOptions;
use nix::{fcntl::OFlag, sys::stat::Mode as Permissions};
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const HARNESS: &str = "difa.agent.Reuse";
const START_LIMIT: Duration = Duration::from_secs(120);

pub struct ReusedJvm<'a> {
    session: &'a Session<'a>,
    each: &'a Each,
    java: &'a JavaCommand,
    running: Supervised<'a>,
    folder: tempfile::TempDir,
    go: File,
    replies: File,
    /// The JVM's standard input. We share its position, and fill it anew for each item.
    input: File,
    is_fit: bool,
}

enum Reply {
    Byte(u8),
    Died,
    Late,
    Interrupted,
}

impl<'a> ReusedJvm<'a> {
    /// `None` if the run is interrupted meanwhile.
    pub fn start(session: &'a Session, each: &'a Each, java: &'a JavaCommand) -> Result<Option<Self>> {
        let (notices, options) = session.listen()?;
        let folder = tempfile::tempdir_in(session.scratch.path())?;
        let (go, replies) = (fifo(&folder.path().join("go"))?, fifo(&folder.path().join("replies"))?);
        let input = tempfile::tempfile_in(folder.path())?;
        let mut command = Command::new(&java.launcher);
        command.args(session.agent.jvm_arguments(&AgentOptions { shared: true, ..options })).args(&java.options);
        command.arg(HARNESS).arg(folder.path()).arg(each.timeout.as_millis().to_string()).args(&java.main);
        command.stdin(input.try_clone()?);
        let running = Supervised::spawn(command, Mode::Captured, notices, &session.watchdog)?;
        let mut jvm = Self { session, each, java, running, folder, go, replies, input, is_fit: true };
        let reply = jvm.reply(START_LIMIT)?;
        let output = jvm.running.take_output();
        match reply {
            Reply::Byte(_) => Ok(Some(jvm)),
            Reply::Interrupted => Ok(None),
            Reply::Died | Reply::Late => {
                bail!(
                    "the JVM for --reuse-jvm did not start. It printed:\n{}",
                    String::from_utf8_lossy(&output).trim_end()
                )
            }
        }
    }

    pub fn is_usable(&mut self) -> bool {
        self.is_fit && matches!(self.running.status(), Ok(None))
    }

    pub fn run(&mut self, item: &Item) -> Result<Attempt> {
        self.send(item)?;
        let start = Instant::now();
        // The harness enforces the limit itself. Ours is for a JVM that is too far gone to do so.
        let reply = self.reply(self.each.timeout.saturating_add(self.each.grace()))?;
        let duration = start.elapsed();
        self.is_fit = matches!(reply, Reply::Byte(b'a'..=b'z'));
        let outcome = match reply {
            Reply::Byte(b'p' | b'P') => Some(Outcome::Pass),
            Reply::Byte(b'f' | b'F') => Some(Outcome::Fail),
            Reply::Byte(_) | Reply::Late => Some(Outcome::Timeout),
            Reply::Died => Some(Outcome::Crash),
            Reply::Interrupted => None,
        };
        match reply {
            Reply::Byte(_) => {}
            Reply::Late => self.running.stop(self.each.grace())?,
            Reply::Died | Reply::Interrupted => self.running.kill()?,
        }
        let heard = self.running.notices.take()?;
        let has_traced = self.running.notices.jvms().any(|jvm| jvm.class_matched);
        let reach = if has_traced { Reach::Traced } else { Reach::NoTracedClass };
        Ok(Attempt { outcome, duration, heard, output: self.running.take_output(), reach })
    }

    /// Lets the JVM end, as it then saves what ran outside the tests.
    pub fn finish(self) -> Result<Heard> {
        let Self { mut running, go, each, .. } = self;
        drop(go);
        running.ends_within(each.grace())?;
        running.kill()?;
        Ok(running.notices.take()?)
    }

    fn send(&mut self, item: &Item) -> Result<()> {
        if let Some(mut file) = self.each.input(item)? {
            self.input.set_len(0)?;
            self.input.rewind()?;
            std::io::copy(&mut file, &mut self.input)?;
            self.input.rewind()?;
        }
        let words = std::iter::once(item.name.clone()).chain(item.fill(&self.java.arguments));
        std::fs::write(self.folder.path().join("request"), words.map(|word| word + "\0").collect::<String>())?;
        Ok(self.go.write_all(b"g")?)
    }

    fn reply(&mut self, limit: Duration) -> Result<Reply> {
        let (start, mut byte) = (Instant::now(), [0]);
        loop {
            // Looked at first, so that a last reply is not missed.
            let has_exited = self.running.status()?.is_some();
            if matches!(self.replies.read(&mut byte), Ok(1)) {
                return Ok(Reply::Byte(byte[0]));
            } else if self.session.interrupt.signal().is_some() {
                return Ok(Reply::Interrupted);
            } else if has_exited {
                return Ok(Reply::Died);
            } else if start.elapsed() >= limit {
                return Ok(Reply::Late);
            }
            self.running.pause(Some(self.replies.as_fd()));
        }
    }
}

/// Opened both ways, so that neither side waits for the other to open it.
fn fifo(path: &Path) -> Result<File> {
    nix::unistd::mkfifo(path, Permissions::S_IRUSR | Permissions::S_IWUSR)?;
    Ok(File::options().read(true).write(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path)?)
}
