//! The tools that a machine may lack, and the list of what was skipped for want of them.

use std::io::Write;
use std::path::PathBuf;

/// For JVMs that end before the optimising compiler or a parallel collector would pay.
pub const QUICK_START: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

/// Says that checks are left out for want of a tool. CI installs every tool, so there it is a failure.
#[track_caller]
pub fn skip(reason: &str) {
    let line = format!("{}: {reason}\n", super::history::running_test());
    match std::env::var_os("DIFA_SKIPPED") {
        // `scripts/test` prints this file at its end.
        Some(list) => std::fs::File::options().create(true).append(true).open(list).unwrap().write_all(line.as_bytes()),
        // The harness would hide an `eprintln!` of a test that passes.
        None => std::io::stderr().write_all(format!("skipping {line}").as_bytes()),
    }
    .unwrap();
    assert!(std::env::var_os("CI").is_none(), "{reason}, and CI must run every test");
}

/// Says so when it is missing, as the caller then skips its checks.
pub fn has_gradle() -> bool {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let is_there = std::env::split_paths(&folders).any(|folder| folder.join("gradle").is_file());
    if !is_there {
        skip("gradle is not on the path");
    }
    is_there
}

/// The JDK on the path, or one that an environment variable names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Jdk(Option<PathBuf>);

impl Jdk {
    /// From `JAVA8_HOME`, `JAVA25_HOME` and so on. Says so when there is none, as the caller then skips its checks.
    pub fn version(version: u32) -> Option<Self> {
        let variable = format!("JAVA{version}_HOME");
        let home = std::env::var_os(&variable).filter(|home| !home.is_empty());
        if home.is_none() {
            skip(&format!("{variable} is not set"));
        }
        home.map(|home| Self(Some(home.into())))
    }

    /// The default JDK, then 8 and 25 where they are to be had.
    pub fn all() -> Vec<Self> {
        [Some(Self::default()), Self::version(8), Self::version(25)].into_iter().flatten().collect()
    }

    /// The command for `java`, `javac` or `jar`.
    pub fn tool(&self, name: &str) -> String {
        self.0.as_ref().map_or(name.to_owned(), |home| home.join("bin").join(name).display().to_string())
    }
}
