//! A team's own rules: the tests that always run, the paths that affect nothing, and the paths that tests are tied to.

mod names;
mod paths;

pub use names::enclosing;

use crate::reason::Reason;
use anyhow::Result;
use difa_model::{Checksum, Input, TestHeader, one_line};
use difa_project::Layout;
use difa_store::Store;
use names::is_named_by;
use paths::Paths;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

#[derive(Default)]
pub struct Rules {
    /// The paths start from here.
    folder: PathBuf,
    always: Vec<String>,
    ignored: Paths,
    ties: Vec<Tie>,
    resource_folders: OnceLock<Vec<PathBuf>>,
}

struct Tie {
    paths: Paths,
    tests: Vec<String>,
    /// As first asked for, which must be before any test runs. With the number of files.
    state: OnceLock<(Checksum, usize)>,
}

impl Rules {
    /// `folder` has no links in it.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, ..Self::default() }
    }

    pub fn always_run(&mut self, tests: Vec<String>) {
        self.always = tests;
    }

    pub fn ignore(&mut self, paths: Vec<String>) -> Result<()> {
        self.ignored = Paths::new(paths)?;
        Ok(())
    }

    pub fn tie(&mut self, paths: Vec<String>, tests: Vec<String>) -> Result<()> {
        self.ties.push(Tie { paths: Paths::new(paths)?, tests, state: OnceLock::new() });
        Ok(())
    }

    /// Takes stock of the tied files, and returns a warning for each rule that has none.
    pub fn read_files(&self) -> Vec<String> {
        let empty = self.ties.iter().filter(|tie| self.state_of(tie).1 == 0);
        empty.map(|tie| format!("in difa.toml, no file matches {}", one_line(&tie.paths.patterns.join(", ")))).collect()
    }

    /// A warning for each pattern that matches none of the tests.
    pub fn unmatched_among(&self, tests: &[&str]) -> Vec<String> {
        let patterns = self.always.iter().chain(self.ties.iter().flat_map(|tie| &tie.tests));
        let unmatched = patterns.filter(|&it| !tests.iter().any(|test| is_named_by(std::slice::from_ref(it), test)));
        unmatched.map(|pattern| format!("in difa.toml, no test matches {}", one_line(pattern))).collect()
    }

    pub fn names_tests(&self) -> bool {
        !self.always.is_empty() || !self.ties.is_empty()
    }

    pub fn always_runs(&self, test: &str) -> bool {
        is_named_by(&self.always, test)
    }

    /// Notes in tests that have just been recorded what the files that are tied to them were like.
    pub fn note_ties<'a>(&self, store: &Store, recorded: impl Iterator<Item = &'a String>) -> Result<()> {
        for test in recorded {
            let states: Vec<_> = self.ties_of(test).map(|tie| self.state_of(tie).0).collect();
            if !states.is_empty() && store.has_test(test) {
                store.update_header(test, |header| header.tied_files = states)?;
            }
        }
        Ok(())
    }

    pub(crate) fn reason(&self, test: &TestHeader) -> Option<Reason> {
        if self.always_runs(&test.name) {
            return Some(Reason::new("`always` in difa.toml", "difa.toml says that it always runs"));
        }
        let tie = self.ties_of(&test.name).find(|tie| !test.tied_files.contains(&self.state_of(tie).0))?;
        let paths = tie.paths.patterns.join(", ");
        let text = format!("difa.toml ties it to {paths}, and it has not run with those files as they are");
        Some(Reason::new(format!("{paths} in difa.toml"), text))
    }

    /// `root` is that of the project.
    pub(crate) fn ignores(&self, root: &Path, input: &Input) -> bool {
        match input {
            Input::File(_, name) => self.ignores_file(&root.join(name)),
            Input::Resource(_, name) | Input::Entries(name, _) => self.ignores_resource(name),
            _ => false,
        }
    }

    pub(crate) fn ignores_file(&self, path: &Path) -> bool {
        self.ignored.matches(&self.folder, path)
    }

    /// Tests read the build's copy, and users name the source. Of several that it may be, all must be ignored.
    pub(crate) fn ignores_resource(&self, name: &str) -> bool {
        if self.ignored.patterns.is_empty() {
            return false;
        }
        let folders = self.resource_folders.get_or_init(|| Layout::around(&self.folder).resource_folders());
        let (existing, absent): (Vec<_>, Vec<_>) = folders.iter().map(|it| it.join(name)).partition(|it| it.exists());
        let sources = if existing.is_empty() { absent } else { existing };
        let bare = [self.folder.join(name)];
        let sources = if sources.is_empty() { &bare[..] } else { &sources };
        sources.iter().all(|source| self.ignores_file(source))
    }

    /// All that decides what the rules say. Empty if there are none.
    pub(crate) fn description(&self) -> String {
        let ties = self.ties.iter().map(|tie| format!("{:?}{:x}", tie.tests, self.state_of(tie).0));
        let always = self.always.iter().map(|tests| format!("+{tests:?}"));
        always.chain(self.ignored.patterns.iter().map(|paths| format!("-{paths:?}"))).chain(ties).collect()
    }

    fn ties_of(&self, test: &str) -> impl Iterator<Item = &Tie> {
        self.ties.iter().filter(move |tie| is_named_by(&tie.tests, test))
    }

    fn state_of(&self, tie: &Tie) -> (Checksum, usize) {
        *tie.state.get_or_init(|| tie.paths.state(&self.folder))
    }
}
