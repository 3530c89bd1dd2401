//! A temporary folder in which to run the binary and read its tables.

use super::{Row, parse_tsv, take_core};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The working folder of every command that it runs, so the store is its `.difa`.
pub struct Workspace(tempfile::TempDir);

impl Workspace {
    pub fn new() -> Self {
        take_core();
        let workspace = Self(tempfile::Builder::new().prefix("difa-e2e").tempdir().unwrap());
        assert!(!workspace.0.path().ancestors().any(|dir| dir.join(".difa").exists()), "a store is above the tests");
        workspace
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Replaces `old`, which must be there, all through a file.
    #[track_caller]
    pub fn edit(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert!(text.contains(old), "{relative} lacks `{old}`");
        self.write(relative, text.replace(old, new));
    }

    /// Any program, untouched by the caller's own settings.
    pub fn command(&self, program: &str) -> Command {
        take_core();
        let mut command = Command::new(program);
        for variable in ["DIFA_STORE", "DIFA_TEST", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"] {
            command.env_remove(variable);
        }
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("difa-cache");
        command.current_dir(self.0.path()).env("DIFA_CACHE", cache).stdin(Stdio::null());
        command
    }

    pub fn difa_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_difa-profile"));
        command.args(arguments);
        command
    }

    pub fn difa(&self, arguments: &[&str]) -> Finished {
        Finished::of(&mut self.difa_command(arguments))
    }

    /// As [`Self::difa`], for arguments that hold no spaces.
    pub fn difa_line(&self, line: &str) -> Finished {
        self.difa(&line.split_whitespace().collect::<Vec<_>>())
    }

    /// The rows of a command that must succeed, given `--format tsv`.
    pub fn table(&self, arguments: &[&str]) -> Vec<Row> {
        parse_tsv(&self.difa(&[arguments, &["--format", "tsv"]].concat()).succeeds().stdout)
    }

    /// The store's tests, each as `NAME OUTCOME STATE`.
    pub fn tests(&self) -> Vec<String> {
        self.table(&["list"]).iter().map(|row| format!("{} {} {}", row["test"], row["outcome"], row["state"])).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Finished {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits_with(0)
    }

    #[track_caller]
    pub fn exits_with(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{text}` is not in:\n{}", self.stderr);
        self
    }
}
