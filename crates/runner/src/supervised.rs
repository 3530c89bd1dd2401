//! A running command, with all the processes under it.

use crate::capture::Capture;
use crate::notices::Notices;
use crate::watchdog::Watchdog;
use anyhow::{Result, anyhow};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpgid};
use std::io::ErrorKind;
use std::os::fd::BorrowedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

const PAUSE_MILLISECONDS: u16 = 50;
/// With no pipe to wait on, only polling tells that the command has ended.
const BLIND_PAUSE_MILLISECONDS: u16 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// In a process group of its own, with its output captured.
    Captured,
    /// In a process group of its own, printing where we do.
    Detached,
    /// In our process group, without which it could not use the terminal.
    Foreground,
}

/// Dropping it kills what is left of the command, unless it was released.
pub struct Supervised<'a> {
    child: Child,
    mode: Mode,
    capture: Option<Capture>,
    is_released: bool,
    watchdog: &'a Watchdog,
    pub notices: Notices,
}

impl<'a> Supervised<'a> {
    pub fn spawn(mut command: Command, mode: Mode, notices: Notices, watchdog: &'a Watchdog) -> Result<Self> {
        let capture = (mode == Mode::Captured).then(|| Capture::attach(&mut command)).transpose()?;
        if mode != Mode::Foreground {
            command.process_group(0);
        }
        let child = command.spawn().map_err(|error| {
            let program = command.get_program().display();
            match error.kind() {
                ErrorKind::NotFound => anyhow!(
                    "the command `{program}` was not found: check PATH, and give its arguments as separate words"
                ),
                _ => anyhow!("cannot start `{program}`: {error}"),
            }
        })?;
        let mut supervised = Self { child, mode, capture, is_released: false, watchdog, notices };
        supervised.tell_watchdog();
        Ok(supervised)
    }

    pub fn status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.child.try_wait()?)
    }

    /// Waits a moment, or until there is output or something to read from `also`.
    pub fn pause(&mut self, also: Option<BorrowedFd>) {
        let descriptors = self.capture.as_ref().and_then(Capture::descriptor).into_iter().chain(also);
        let mut waited: Vec<_> = descriptors.map(|descriptor| PollFd::new(descriptor, PollFlags::POLLIN)).collect();
        let milliseconds = if waited.is_empty() { BLIND_PAUSE_MILLISECONDS } else { PAUSE_MILLISECONDS };
        // A signal only makes the pause shorter.
        poll(&mut waited, milliseconds).ok();
        self.capture.iter_mut().for_each(Capture::drain);
    }

    pub fn refresh(&mut self) -> Result<()> {
        self.notices.refresh()?;
        self.tell_watchdog();
        Ok(())
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        self.capture.as_mut().map(Capture::take).unwrap_or_default()
    }

    /// Whether the command and its JVMs ended within `limit`.
    pub fn ends_within(&mut self, limit: Duration) -> Result<bool> {
        let start = Instant::now();
        loop {
            let has_exited = self.status()?.is_some();
            self.refresh()?;
            if has_exited && self.live_jvms().next().is_none() {
                return Ok(true);
            }
            if start.elapsed() >= limit {
                return Ok(false);
            }
            self.pause(None);
        }
    }

    /// Asks everything to end, which lets JVMs save their tests, and kills what is left after `grace`.
    pub fn stop(&mut self, grace: Duration) -> Result<()> {
        self.refresh()?;
        self.signal(Signal::SIGTERM);
        self.ends_within(grace)?;
        self.kill()
    }

    pub fn kill(&mut self) -> Result<()> {
        self.refresh()?;
        self.signal(Signal::SIGKILL);
        self.ends_within(Duration::from_secs(5)).map(drop)
    }

    /// Lets what the command left in the background, such as a build's daemon, outlive us.
    pub fn release(&mut self) {
        self.is_released = true;
    }

    /// Those in the command's session: a daemon leaves it, and a process id from a container names a stranger.
    fn live_jvms(&self) -> impl Iterator<Item = Pid> {
        let session = nix::unistd::getsid(None);
        let pids = self.notices.jvms().filter(|jvm| jvm.is_alive).map(|jvm| jvm.pid);
        pids.filter(move |&pid| nix::unistd::getsid(Some(pid)) == session)
    }

    /// As for `kill`, a negative number is a process group.
    fn targets(&mut self) -> Vec<Pid> {
        let child = self.child.id() as i32;
        let (own, group) = match self.mode {
            Mode::Foreground => (matches!(self.child.try_wait(), Ok(None)).then_some(child), None),
            _ => (Some(-child), Some(Pid::from_raw(child))),
        };
        // Wrappers such as `timeout` move a JVM to a group of their own.
        let is_apart = |&pid: &Pid| getpgid(Some(pid)).ok() != group;
        own.map(Pid::from_raw)
            .into_iter()
            .chain(self.live_jvms().filter(|pid| pid.as_raw() != child).filter(is_apart))
            .collect()
    }

    fn signal(&mut self, signal: Signal) {
        for target in self.targets() {
            // It may have ended already.
            kill(target, signal).ok();
        }
    }

    fn tell_watchdog(&mut self) {
        self.watchdog.watch(self.child.id(), self.targets());
    }
}

impl Drop for Supervised<'_> {
    fn drop(&mut self) {
        if !self.is_released {
            self.signal(Signal::SIGKILL);
            self.child.wait().ok();
        }
        self.watchdog.watch(self.child.id(), Vec::new());
    }
}

/// As a shell reports it.
pub fn status_number(status: ExitStatus) -> u8 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8
}
