//! A running command, with all the processes under it.

use crate::supervise::capture::Capture;
use crate::supervise::jvms::Jvms;
use anyhow::{Result, anyhow};
use difa_protocol::Order;
use process_wrap::std::{ChildWrapper, CommandWrap};
use std::io::ErrorKind;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

/// How late we may notice that the command has ended. What a JVM says wakes us at once.
const PAUSE: Duration = Duration::from_millis(4);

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
    child: Box<dyn ChildWrapper>,
    mode: Mode,
    is_released: bool,
    pub capture: Option<Capture>,
    pub jvms: Jvms<'a>,
}

impl<'a> Supervised<'a> {
    pub fn spawn(mut command: Command, mode: Mode, mut jvms: Jvms<'a>) -> Result<Self> {
        let capture = (mode == Mode::Captured).then(|| Capture::attach(&mut command)).transpose()?;
        let program = command.get_program().display().to_string();
        let child = contained(command, mode)?.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                anyhow!("the command `{program}` was not found: check PATH, and give its arguments as separate words")
            }
            _ => anyhow!("cannot start `{program}`: {error}"),
        })?;
        jvms.group = (mode != Mode::Foreground).then(|| child.id());
        Ok(Self { child, mode, is_released: false, capture, jvms })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Of the command itself, whatever it has left running.
    pub fn status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.child.inner_mut().try_wait()?)
    }

    /// Waits a moment, and answers the JVMs meanwhile.
    pub fn pause(&mut self) {
        self.jvms.handle_next_event(PAUSE);
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        self.capture.as_mut().map(Capture::take).unwrap_or_default()
    }

    /// Whether the command and its JVMs ended within `limit`.
    pub fn ends_within(&mut self, limit: Duration) -> Result<bool> {
        let start = Instant::now();
        while self.status()?.is_none() || self.jvms.alive().next().is_some() {
            if start.elapsed() >= limit {
                return Ok(false);
            }
            self.pause();
        }
        Ok(true)
    }

    /// Asks everything to end, which lets JVMs save their tests, and kills what is left after `grace`.
    pub fn stop(&mut self, grace: Duration) -> Result<()> {
        #[cfg(unix)]
        if self.can_be_signalled() {
            // It may have ended already.
            self.child.signal(signal_hook::consts::SIGTERM).ok();
        }
        // Wrappers such as `timeout` move a JVM to a group of their own, and Windows has no such signal.
        self.jvms.alive().for_each(|jvm| jvm.order(&Order::Stop));
        if cfg!(windows) {
            // Only the JVMs were asked, and a batch file would wait for an answer to its question.
            let start = Instant::now();
            while self.jvms.alive().next().is_some() && start.elapsed() < grace {
                self.pause();
            }
        } else {
            self.ends_within(grace)?;
        }
        self.kill()
    }

    pub fn kill(&mut self) -> Result<()> {
        self.start_killing();
        self.ends_within(Duration::from_secs(5)).map(drop)
    }

    /// Lets what the command left in the background outlive us.
    pub fn release(&mut self) {
        self.is_released = true;
        self.jvms.alive().for_each(|jvm| jvm.order(&Order::Release));
    }

    /// A group's id lasts while it has members, but that of a lone process that has ended may be a stranger's by now.
    fn can_be_signalled(&mut self) -> bool {
        cfg!(windows) || self.mode != Mode::Foreground || matches!(self.status(), Ok(None))
    }

    fn start_killing(&mut self) {
        if self.can_be_signalled() {
            self.child.start_kill().ok();
        }
        self.jvms.alive().for_each(|jvm| jvm.order(&Order::Kill));
    }
}

impl Drop for Supervised<'_> {
    fn drop(&mut self) {
        if !self.is_released {
            self.start_killing();
            self.child.inner_mut().wait().ok();
        }
    }
}

#[cfg(unix)]
fn contained(command: Command, mode: Mode) -> std::io::Result<CommandWrap> {
    let mut command = CommandWrap::from(command);
    if mode != Mode::Foreground {
        command.wrap(process_wrap::std::ProcessGroup::leader());
    }
    // JVMs notice by themselves when we are killed. This is for a script that is between two of them.
    #[cfg(target_os = "linux")]
    command.wrap(process_wrap::std::PropagateThreadDeath::new(signal_hook::consts::SIGKILL)?);
    Ok(command)
}

/// A job object does not keep a process from the console, so every mode has one.
#[cfg(windows)]
fn contained(command: Command, mode: Mode) -> std::io::Result<CommandWrap> {
    /// Keeps Ctrl-C from its members.
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    let mut command = CommandWrap::from(command);
    if mode != Mode::Foreground {
        command.wrap(process_wrap::std::CreationFlags(CREATE_NEW_PROCESS_GROUP));
    }
    command.wrap(process_wrap::std::JobObject);
    Ok(command)
}

/// As a shell reports it.
pub fn status_number(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return u8::try_from(128 + signal).unwrap_or(u8::MAX);
    }
    // Windows has statuses past 255, and their low byte may be 0.
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX)
}
