//! A temporary folder in which to compile Java, run the binary and read its tables.
#![allow(dead_code, reason = "each topic uses a part")]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// One row of a table, by column name.
pub type Row = BTreeMap<String, String>;

/// A path under the repository's `fixtures/`.
pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join("fixtures").join(path)
}

/// Says that checks are left out for want of a tool. CI installs every tool, so there it is a failure.
#[track_caller]
pub fn skip(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "{reason}, and CI must run every test");
    eprintln!("skipping: {reason}");
}

/// The JDK on the path, or one that an environment variable names.
#[derive(Clone, Debug, Default)]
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

/// The working folder of every command that it runs, so the store is its `.difa`.
pub struct Workspace(tempfile::TempDir);

impl Workspace {
    pub fn new() -> Self {
        let workspace = Self(tempfile::Builder::new().prefix("difa-e2e").tempdir().unwrap());
        assert!(!workspace.0.path().ancestors().any(|dir| dir.join(".difa").exists()), "a store is above the tests");
        workspace
    }

    /// With `fixtures/SOURCES` compiled into `classes`.
    pub fn with_classes(sources: &str) -> Self {
        let workspace = Self::new();
        workspace.compile(&Jdk::default(), &fixture(sources), "classes", &[]);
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

    /// Compiles one Java file, or all under a folder, with `-g` and `options`.
    pub fn compile(&self, jdk: &Jdk, sources: &Path, output: &str, options: &[&str]) {
        std::fs::create_dir_all(self.path(output)).unwrap();
        let sources = files_under(sources).into_iter().filter(|file| file.extension().is_some_and(|end| end == "java"));
        let mut javac = self.command(&jdk.tool("javac"));
        javac.args(["-J-XX:TieredStopAtLevel=1", "-g", "-encoding", "UTF-8", "-d", output]).args(options).args(sources);
        Finished::of(&mut javac).succeeds();
    }

    /// Any program, untouched by the caller's own settings.
    pub fn command(&self, program: &str) -> Command {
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

#[derive(Debug)]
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

pub fn parse_tsv(text: &str) -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

/// Every file under a folder, sorted; or the file itself.
pub fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    let entries = std::fs::read_dir(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let mut files: Vec<_> = entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect();
    files.sort();
    files
}

/// Spoils a test's packed record, whose value follows its name and a checksum.
pub fn damage_test(store: &Path, test: &str) {
    let (name, mut damaged) = (format!("-{test}"), 0);
    for file in files_under(&store.join("tests")) {
        let mut bytes = std::fs::read(&file).unwrap();
        let is_record = |it: &[u8]| it.starts_with(name.as_bytes()) && it.ends_with(b"DIFA");
        if let Some(start) = bytes.windows(name.len() + 12).rposition(is_record) {
            bytes[start + name.len() + 8] ^= 1;
            std::fs::write(file, bytes).unwrap();
            damaged += 1;
        }
    }
    assert_eq!(damaged, 1);
}

/// Polls for something that another process brings about.
#[track_caller]
pub fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
