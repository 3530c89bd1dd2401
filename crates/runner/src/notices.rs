//! Follows the files in which the JVMs of one command say what they do.

use crate::report::Recorded;
use difa_model::UntracedMethod;
use difa_protocol::Notice;
use nix::unistd::Pid;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// What the JVMs have said since it was last taken.
#[derive(Default)]
pub struct Heard {
    pub jvms: usize,
    pub class_matched: bool,
    /// A whole JVM appears twice, the second time with its outcome.
    pub saved: Vec<Recorded>,
    pub already_stored: BTreeSet<String>,
    pub untraced: Vec<UntracedMethod>,
    pub unattributed: u64,
    pub failures: Vec<String>,
}

pub struct Jvm {
    pub pid: Pid,
    pub is_alive: bool,
    pub class_matched: bool,
    /// Whether it began or saved a test, said why it could not, or is no test itself.
    pub has_reported: bool,
    /// Tests that began and are not yet saved.
    pub open_tests: Vec<String>,
    bytes_read: u64,
}

pub struct Notices {
    folder: tempfile::TempDir,
    jvms: BTreeMap<PathBuf, Jvm>,
    heard: Heard,
}

impl Notices {
    pub fn new(scratch: &Path) -> io::Result<Self> {
        Ok(Self { folder: tempfile::tempdir_in(scratch)?, jvms: BTreeMap::new(), heard: Heard::default() })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn jvms(&self) -> impl Iterator<Item = &Jvm> {
        self.jvms.values().filter(|jvm| jvm.bytes_read > 0)
    }

    /// Catches up with the JVMs that were alive last time, and with new ones.
    pub fn refresh(&mut self) -> io::Result<()> {
        self.read(|jvm| jvm.is_alive)
    }

    /// Reads every file, as a JVM in a container has a process id that means nothing here.
    pub fn take(&mut self) -> io::Result<Heard> {
        self.read(|_| true)?;
        Ok(std::mem::take(&mut self.heard))
    }

    /// How many tests [`Self::take`] would return as saved, without reading further.
    pub fn saved_so_far(&self) -> usize {
        self.heard.saved.len()
    }

    fn read(&mut self, is_wanted: impl Fn(&Jvm) -> bool) -> io::Result<()> {
        for entry in std::fs::read_dir(self.folder.path())? {
            let entry = entry?;
            let name = entry.file_name();
            let pid = name.to_str().and_then(|name| name.split_once('-')?.0.parse::<i32>().ok());
            let Some(pid @ 1..) = pid else { continue };
            let jvm = self.jvms.entry(entry.path()).or_insert_with(|| Jvm::new(Pid::from_raw(pid)));
            if is_wanted(jvm) {
                // In this order, a JVM that is found dead has nothing more to say.
                jvm.is_alive = jvm.is_alive && is_alive(jvm.pid);
                jvm.read(&entry.path(), &mut self.heard)?;
            }
        }
        Ok(())
    }
}

impl Jvm {
    fn new(pid: Pid) -> Self {
        Self { pid, is_alive: true, class_matched: false, has_reported: false, open_tests: Vec::new(), bytes_read: 0 }
    }

    fn read(&mut self, path: &Path, heard: &mut Heard) -> io::Result<()> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.seek(SeekFrom::Start(self.bytes_read))?;
        file.read_to_end(&mut bytes)?;
        for line in bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
            self.bytes_read += line.len() as u64;
            if let Some(notice) = Notice::from_line(&String::from_utf8_lossy(line)) {
                self.hear(notice, heard);
            }
        }
        Ok(())
    }

    fn hear(&mut self, notice: Notice, heard: &mut Heard) {
        self.has_reported |= matches!(
            notice,
            Notice::TestBegan { .. } | Notice::TestSaved { .. } | Notice::TestSkipped { .. } | Notice::Failure(_)
        );
        match notice {
            Notice::NotATest => self.has_reported = true,
            Notice::Started => heard.jvms += 1,
            Notice::ClassMatched => (self.class_matched, heard.class_matched) = (true, true),
            Notice::TestBegan { name } => self.open_tests.push(name),
            Notice::TestSaved { name, outcome, incomplete } => {
                self.open_tests.retain(|open| *open != name);
                heard.saved.push(Recorded { name, outcome, incomplete });
            }
            Notice::TestSkipped { name, is_stored } => {
                self.open_tests.retain(|open| *open != name);
                heard.already_stored.extend(is_stored.then_some(name));
            }
            Notice::Untraced(method) => heard.untraced.push(method),
            Notice::Unattributed { methods } => heard.unattributed += methods,
            Notice::Failure(message) => heard.failures.push(message),
        }
    }
}

/// An orphan stays a zombie for good in a container whose first process reaps nothing, and signals still reach it.
fn is_alive(pid: Pid) -> bool {
    let is_zombie = |stat: String| stat.rsplit_once(") ").is_some_and(|(_, state)| state.starts_with('Z'));
    nix::sys::signal::kill(pid, None).is_ok()
        && !std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(is_zombie)
}
