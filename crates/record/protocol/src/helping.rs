//! What ties the work of other processes to tests.

use difa_model::{Outcome, Served};
use serde::{Deserialize, Serialize};
use std::fs::Metadata;
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// In it a driver finds the address of `run`.
pub const ADDRESS_VARIABLE: &str = "DIFA_RUN";

/// Java's launcher loads the `libjvm` of the folder that this names. Unlike the variables for options, it prints nothing.
pub const VM_VARIABLE: &str = "JDK_ALTERNATE_VM";

/// The arguments that our `libjvm` gives the real one, each on a line.
pub const ARGUMENTS_VARIABLE: &str = "DIFA_ARGUMENTS";

/// A JVM that is to write a class-data archive stops if it has an agent.
pub const FATAL_ARCHIVE_FLAGS: [&str; 5] = [
    "-XX:ArchiveClassesAtExit",
    "-XX:+AutoCreateSharedArchive",
    "-XX:+RecordDynamicDumpInfo",
    "-XX:AOTMode=on",
    "-Xshare:dump",
];

/// From Java 24 on, a JVM that finds an agent beside one of these prints errors to standard output.
pub const NOISY_ARCHIVE_FLAGS: [&str; 4] =
    ["-XX:AOTCache", "-XX:AOTConfiguration", "-XX:SharedArchiveFile", "-XX:AOTCacheOutput"];

/// Whether a JVM with this argument could show that it has the agent.
pub fn rules_out_agent(argument: &str) -> bool {
    let mut flags = FATAL_ARCHIVE_FLAGS.iter().chain(&NOISY_ARCHIVE_FLAGS).chain(&["--limit-modules"]);
    flags.any(|flag| argument.starts_with(flag))
}

/// Tells the files that a test was given from those that tests have made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileTimes {
    /// What is written from then on is the tests' own work.
    pub since: SystemTime,
    pub earlier_tests: Vec<Range<SystemTime>>,
}

impl FileTimes {
    /// File systems take their times from a clock that lags.
    pub const CLOCK_LAG: Duration = Duration::from_millis(20);

    pub fn since(since: SystemTime) -> Self {
        Self { since, earlier_tests: Vec::new() }
    }

    /// A folder is modified whenever an entry is added, and a copy may keep the time of its original.
    pub fn is_made_by_tests(&self, file: &Metadata) -> bool {
        let times = [file.created().ok(), file.modified().ok().filter(|_| !file.is_dir())];
        times.into_iter().flatten().any(|time| (self.since..=SystemTime::now()).contains(&time))
    }

    pub fn is_in_earlier_test(&self, time: SystemTime) -> bool {
        self.earlier_tests.iter().any(|test| (test.start..test.end - Self::CLOCK_LAG).contains(&time))
    }

    /// For a test that ends now.
    pub fn add_test(&mut self, began: SystemTime) {
        match self.earlier_tests.last_mut().filter(|last| began <= last.end) {
            Some(last) => last.end = SystemTime::now(),
            None => self.earlier_tests.push(began..SystemTime::now()),
        }
    }
}

/// What a JVM must know if it is to note its inputs from its start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// That of the project, wherever the JVM works.
    pub root: PathBuf,
    /// The folder of the items.
    pub suite: Option<PathBuf>,
    pub times: FileTimes,
}

/// A process that a test is about to start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProcessStart {
    pub words: Vec<String>,
    pub folder: PathBuf,
    /// Its `JAVA_TOOL_OPTIONS`.
    pub tool_options: Option<String>,
    /// None if it is for a set-up.
    pub tests: Vec<String>,
    pub times: FileTimes,
}

/// How to start it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProcessPlan {
    pub number: u64,
    /// These follow the program's name.
    pub arguments: Vec<String>,
    /// One without a value is removed.
    pub variables: Vec<(String, Option<String>)>,
}

/// A helper's window ends, and another begins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowChange {
    pub ended: Served,
    pub next: Served,
}

/// From a driver: a program that runs tests and is no JVM.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    Due(Vec<String>),
    /// With the file that holds the test.
    Begin(String, Option<PathBuf>),
    /// Without an outcome, it was skipped.
    End(String, Option<Outcome>),
}
