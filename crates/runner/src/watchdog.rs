//! A process that kills our children if we die first, even by `kill -9`.

use nix::unistd::Pid;
use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

/// Each line replaces the list of targets, and the input ends when this process does.
const SCRIPT: &str = r#"
while read -r line; do targets=$line; done
for target in $targets; do kill -s KILL -- "$target"; done
rm -rf -- "$1"
"#;

pub struct Watchdog(Mutex<Watched>);

struct Watched {
    shell: Child,
    /// By the child that they descend from. As for `kill`, a negative number is a process group.
    targets: BTreeMap<u32, Vec<Pid>>,
}

impl Watchdog {
    /// It also removes `scratch` in the end.
    pub fn start(scratch: &Path) -> std::io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "difa-watchdog"]).arg(scratch).process_group(0);
        let shell = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self(Mutex::new(Watched { shell, targets: BTreeMap::new() })))
    }

    pub fn watch(&self, child: u32, targets: Vec<Pid>) {
        let watched = &mut *self.0.lock().expect("no worker panicked");
        if watched.targets.get(&child) == Some(&targets) {
            return;
        }
        watched.targets.insert(child, targets);
        watched.targets.retain(|_, targets| !targets.is_empty());
        let line: String = watched.targets.values().flatten().map(|target| format!("{target} ")).collect();
        if let Some(input) = &mut watched.shell.stdin {
            // The run can go on without a watchdog that someone has killed.
            input.write_all((line + "\n").as_bytes()).ok();
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Ok(watched) = self.0.get_mut() {
            watched.shell.wait().ok();
        }
    }
}
