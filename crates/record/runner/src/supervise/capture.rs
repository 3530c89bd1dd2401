//! What a test prints, on standard output and error together.
//!
//! A thread reads the pipe. To know that it has read all that was printed so far, we write a bookmark into the same
//! pipe and wait until it comes out.

use crate::launch::agent::{JAR_NAME, TOOL_OPTIONS};
use difa_model::Secrets;
use memchr::memmem;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender, channel};

const KEPT_BYTES: usize = 1 << 20;

/// Random, so that no program prints it; and short, so that a pipe takes it in one piece.
type Bookmark = [u8; 16];

pub struct Capture {
    pipe: PipeWriter,
    bookmark: Bookmark,
    /// What came between two bookmarks.
    pieces: Receiver<Printed>,
    printed: Printed,
    pub secrets: Secrets,
}

#[derive(Default)]
struct Printed {
    kept: Vec<u8>,
    dropped: u64,
}

impl Capture {
    pub fn attach(command: &mut Command) -> io::Result<Self> {
        let (reader, pipe) = io::pipe()?;
        command.stdout(pipe.try_clone()?).stderr(pipe.try_clone()?);
        let random = RandomState::new();
        let bookmark = (u128::from(random.hash_one(0)) << 64 | u128::from(random.hash_one(1))).to_le_bytes();
        let (sender, pieces) = channel();
        std::thread::Builder::new().spawn(move || read_pieces(reader, &bookmark, &sender))?;
        let mut secrets = Secrets::of_process();
        secrets.add_words(&Vec::from_iter(command.get_args().map(|word| word.to_string_lossy())));
        Ok(Self { pipe, bookmark, pieces, printed: Printed::default(), secrets })
    }

    /// All that was printed since the last [`Self::take`], less secrets and the line in which a JVM announces
    /// our options.
    pub fn so_far(&mut self) -> Vec<u8> {
        if let Some(piece) = self.pipe.write_all(&self.bookmark).ok().and_then(|()| self.pieces.recv().ok()) {
            self.printed.add(&piece.kept);
            self.printed.dropped += piece.dropped;
        }
        let announcement = format!("Picked up {TOOL_OPTIONS}: ");
        let is_ours =
            |line: &[u8]| line.starts_with(announcement.as_bytes()) && String::from_utf8_lossy(line).contains(JAR_NAME);
        let lines = self.printed.kept.split_inclusive(|&byte| byte == b'\n');
        let mut output = self.secrets.mask_text(&lines.filter(|line| !is_ours(line)).collect::<Vec<_>>().concat());
        if let dropped @ 1.. = self.printed.dropped {
            output.extend(format!("\n[difa-profile kept the first 1 MiB, and dropped {dropped} bytes]\n").bytes());
        }
        output
    }

    pub fn take(&mut self) -> Vec<u8> {
        let output = self.so_far();
        self.printed = Printed::default();
        output
    }
}

impl Printed {
    fn add(&mut self, bytes: &[u8]) {
        let kept = bytes.len().min(KEPT_BYTES - self.kept.len());
        self.kept.extend(&bytes[..kept]);
        self.dropped += (bytes.len() - kept) as u64;
    }
}

fn read_pieces(mut pipe: PipeReader, bookmark: &Bookmark, pieces: &Sender<Printed>) {
    let (mut piece, mut unsorted, mut buffer) = (Printed::default(), Vec::new(), vec![0; 1 << 16]);
    loop {
        match pipe.read(&mut buffer) {
            Ok(count @ 1..) => unsorted.extend(&buffer[..count]),
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            _ => return,
        }
        if let Some(at) = memmem::find(&unsorted, bookmark) {
            piece.add(&unsorted[..at]);
            unsorted.drain(..at + bookmark.len());
            pieces.send(std::mem::take(&mut piece)).ok();
        }
        // The last bytes may be the start of a bookmark.
        let plain = unsorted.len().saturating_sub(bookmark.len());
        piece.add(&unsorted[..plain]);
        unsorted.drain(..plain);
    }
}
