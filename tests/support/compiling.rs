//! Compiles Java. Starting `javac` costs more than most tests' own work, so it starts seldom and from an archive.

use super::sharing::Slot;
use super::{Finished, Jdk, QUICK_START, Shared, Snapshot, Workspace, files_under, fixture, take_core};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// The classes of the default `javac`, ready to be mapped. A JVM does without an archive that is missing or another's.
static JAVAC_ARCHIVE: Shared<PathBuf> = Shared::new(|| {
    let archive = Path::new(env!("CARGO_TARGET_TMPDIR")).join("javac.jsa");
    if !archive.exists() {
        let draft = archive.with_extension(std::process::id().to_string());
        let dump = format!("-J-XX:ArchiveClassesAtExit={}", draft.display());
        let options = ["-J-XX:+IgnoreUnrecognizedVMOptions", &dump, "--release", "8"];
        Workspace::new().javac(&Jdk::default(), &fixture("safety/java8"), "classes", &options);
        std::fs::rename(draft, &archive).ok();
    }
    archive
});

impl Workspace {
    /// With `fixtures/SOURCES` compiled into `classes`.
    pub fn with_classes(sources: &str) -> Self {
        Self::new().and_classes(sources, &[])
    }

    /// As [`Self::with_classes`], for sources that call the API in `difa-agent.jar`.
    pub fn with_api_and_classes(sources: &str, options: &[&str]) -> Self {
        let workspace = Self::new();
        workspace.difa_line("agent --output .").succeeds();
        workspace.and_classes(sources, &[&["-cp", "difa-agent.jar"], options].concat())
    }

    /// Adds the folder `classes`. All the tests that give the same arguments share one compilation.
    pub fn and_classes(self, sources: &str, options: &[&str]) -> Self {
        static COMPILED: Mutex<BTreeMap<String, Arc<Slot<Snapshot>>>> = Mutex::new(BTreeMap::new());
        let slot = COMPILED.lock().unwrap().entry(format!("{sources} {options:?}")).or_default().clone();
        let classes = slot.get_or_make(|| {
            self.compile(&Jdk::default(), &fixture(sources), "classes", options);
            Snapshot::of(&self.path("classes"))
        });
        // Now, so that a test which times its next command does not time the queue.
        take_core();
        classes.write_into(&self.path("classes"));
        self
    }

    /// Compiles one Java file, or all under a folder, with `-g` and `options`.
    pub fn compile(&self, jdk: &Jdk, sources: &Path, output: &str, options: &[&str]) {
        let archive = (*jdk == Jdk::default() && JAVAC_ARCHIVE.exists())
            .then(|| format!("-J-XX:SharedArchiveFile={}", JAVAC_ARCHIVE.display()));
        self.javac(jdk, sources, output, &[archive.as_deref().as_slice(), options].concat());
    }

    fn javac(&self, jdk: &Jdk, sources: &Path, output: &str, options: &[&str]) {
        std::fs::create_dir_all(self.path(output)).unwrap();
        let sources = files_under(sources).into_iter().filter(|file| file.extension().is_some_and(|end| end == "java"));
        let mut javac = self.command(&jdk.tool("javac"));
        javac.args(QUICK_START.split(' ').map(|flag| format!("-J{flag}")));
        javac.args(["-g", "-proc:none", "-encoding", "UTF-8", "-d", output]).args(options).args(sources);
        Finished::of(&mut javac).succeeds();
    }
}
