//! What a test prints, on standard output and error together.

use crate::agent::{JAR_NAME, TOOL_OPTIONS};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::Command;

const KEPT_BYTES: usize = 1 << 20;
/// More than a pipe holds, and little enough that a program which prints for ever still meets its time limit.
const READS_AT_ONCE: usize = 32;

pub struct Capture {
    /// `None` once every writer has closed it.
    pipe: Option<PipeReader>,
    kept: Vec<u8>,
    dropped: u64,
}

impl Capture {
    pub fn attach(command: &mut Command) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        command.stdout(writer.try_clone()?).stderr(writer);
        Ok(Self { pipe: Some(reader), kept: Vec::new(), dropped: 0 })
    }

    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.pipe.as_ref().map(AsFd::as_fd)
    }

    /// Reads what is waiting, without blocking.
    pub fn drain(&mut self) {
        let mut buffer = [0; 1 << 16];
        for _ in 0..READS_AT_ONCE {
            match self.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
                Some(Ok(count @ 1..)) => {
                    let kept = count.min(KEPT_BYTES - self.kept.len());
                    self.kept.extend(&buffer[..kept]);
                    self.dropped += (count - kept) as u64;
                }
                Some(Err(error)) if error.kind() == ErrorKind::Interrupted => {}
                Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => return,
                _ => return self.pipe = None,
            }
        }
    }

    /// All that was printed since the last call, less the line in which a JVM announces our options.
    pub fn take(&mut self) -> Vec<u8> {
        self.drain();
        let announcement = format!("Picked up {TOOL_OPTIONS}: ");
        let is_ours =
            |line: &[u8]| line.starts_with(announcement.as_bytes()) && String::from_utf8_lossy(line).contains(JAR_NAME);
        let kept = std::mem::take(&mut self.kept);
        let mut output =
            kept.split_inclusive(|&byte| byte == b'\n').filter(|line| !is_ours(line)).collect::<Vec<_>>().concat();
        if let dropped @ 1.. = std::mem::take(&mut self.dropped) {
            output.extend(format!("\n[difa-profile kept the first 1 MiB, and dropped {dropped} bytes]\n").bytes());
        }
        output
    }
}
