//! Tells the command that launched the JVM what happens; or, without one, tells the user of problems.

use difa_protocol::Notice;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};

pub struct Notices {
    listener: Option<(PathBuf, File)>,
    denial: Once,
    last_problem: Mutex<String>,
}

impl Notices {
    pub fn open(folder: Option<&Path>, jvm: u64) -> Result<Self, String> {
        let open = |folder: &Path| {
            let path = folder.join(format!("{}-{jvm:016x}.jsonl", std::process::id()));
            let file = File::options().create(true).append(true).open(&path);
            Ok::<_, String>((
                folder.to_owned(),
                file.map_err(|error| format!("cannot write {}: {error}", path.display()))?,
            ))
        };
        Ok(Self { listener: folder.map(open).transpose()?, denial: Once::new(), last_problem: Mutex::default() })
    }

    pub fn send(&self, notice: Notice) {
        if self.listener.as_ref().is_some_and(|(_, file)| { file }.write_all(notice.to_line().as_bytes()).is_ok()) {
            return;
        }
        let problem = match notice {
            Notice::Failure(problem) => problem,
            Notice::Untraced(method) => format!("{} is not traced: {}", method.name, method.reason),
            Notice::TestSaved { name, incomplete: Some(reason), .. } => {
                format!("the profile of {name} is incomplete: {reason}")
            }
            _ => return,
        };
        // The process's test is saved twice, the second time with its exit status.
        if self.last_problem.lock().is_ok_and(|mut last| std::mem::replace(&mut *last, problem.clone()) != problem) {
            // Standard error may be closed, and that must not become a panic.
            let _ = writeln!(std::io::stderr(), "difa-profile: {problem}");
        }
    }

    pub fn deny_being_test(&self) {
        self.denial.call_once(|| self.send(Notice::NotATest));
    }

    /// `name`, or if another JVM of this run has taken it, `name (2)` and so on.
    pub fn claim_name(&self, name: &str) -> String {
        let Some((folder, _)) = &self.listener else { return name.to_owned() };
        let is_free = |candidate: &String| {
            let claim = folder.join(format!("name.{:032x}", xxhash_rust::xxh3::xxh3_128(candidate.as_bytes())));
            !File::create_new(claim).is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
        };
        let mut candidates =
            std::iter::once(name.to_owned()).chain((2u64..).map(|number| format!("{name} ({number})")));
        candidates.find(is_free).expect("there is no end of numbers")
    }
}
