//! The tests of a program that is no JVM, and the files that it reads.
//!
//! They lie in the store as if one JVM had run them all. A driver may keep what it has read, as Python keeps a module. So
//! a file counts for all its tests, unless it is some test's own, or only a helper's.

use crate::helping::scripts::{Period, Reads, Start};
use crate::helping::setting::Setting;
use anyhow::Result;
use difa_model::{Access, Input, Note, Read, Reader, Surroundings};
use difa_protocol::FileTimes;
use difa_store::Store;
use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

pub struct Driver {
    pub id: u64,
    pub has_spoken: bool,
    pub has_begun_test: bool,
    running: HashMap<String, Test>,
    /// `None` unless the tests are recorded for the gate.
    files: Option<Files>,
}

struct Test {
    began: (Instant, SystemTime),
    file: Option<PathBuf>,
    period: Option<Period>,
}

struct Files {
    command: Start,
    times: FileTimes,
    /// While no test runs.
    between: Option<Period>,
    /// What was opened then, and what in tests. `None` once that is not known.
    opened: Option<[BTreeSet<PathBuf>; 2]>,
}

impl Driver {
    /// Before the command starts, as it is not known whether it is one. `command` is given if it may be.
    pub fn new(setting: &Setting, command: Option<&[String]>) -> Self {
        let watch = |words| {
            let (times, here) = (FileTimes::since(setting.began), std::env::current_dir().unwrap_or_default());
            let command = setting.scripts.begin_unwatched(words, &here, times.clone());
            Files { command, times, between: Some(setting.scripts.begin_period()), opened: Some(Default::default()) }
        };
        let files = command.filter(|_| setting.is_for_gate && setting.store.is_some()).map(watch);
        let id = RandomState::new().hash_one(setting.began);
        Self { id, has_spoken: false, has_begun_test: false, running: HashMap::new(), files }
    }

    pub fn is_running(&self, test: &str) -> bool {
        self.running.contains_key(test)
    }

    pub fn running_tests(&self) -> Vec<String> {
        self.running.keys().cloned().collect()
    }

    pub fn times(&self) -> Option<FileTimes> {
        self.files.as_ref().map(|files| files.times.clone())
    }

    /// For work of our own that opens the project's files, while the driver waits.
    pub fn unwatched<T>(&mut self, setting: &Setting, work: impl FnOnce() -> T) -> T {
        self.pause(setting);
        let result = work();
        self.resume(setting);
        result
    }

    pub fn begin(&mut self, setting: &Setting, name: String, file: Option<PathBuf>) {
        self.pause(setting);
        self.has_begun_test = true;
        let period = self.files.is_some().then(|| setting.scripts.begin_period());
        self.running.insert(name, Test { began: (Instant::now(), SystemTime::now()), file, period });
    }

    /// Notes what the test has read, and returns how long it took.
    pub fn end(&mut self, setting: &Setting, name: &str, class_paths: &[&PathBuf]) -> Result<Duration> {
        let Some(Test { began, file, period }) = self.running.remove(name) else { return Ok(Duration::ZERO) };
        let (duration, scripts) = (began.0.elapsed(), &setting.scripts);
        if let (Some(files), Some(period), Some(store)) = (&mut self.files, period, &setting.store) {
            let opened = scripts.end_period(period);
            files.add(1, opened.clone());
            let mut reads = scripts.reads_of(opened, class_paths, &files.times);
            reads.extend(file.iter().flat_map(|file| scripts.reads_of_file(file, &files.times)));
            reads.push(setting.command_read());
            files.times.add_test(began.1);
            let file = file.map(|file| scripts.places.name(&file));
            store.save_note(self.id, &Note::Launch { test: name.to_owned(), file, reads })?;
        }
        self.resume(setting);
        Ok(duration)
    }

    /// Notes what counts for all its tests. Returns whether there is a record to seal.
    pub fn finish(&mut self, setting: &Setting, helpers: &[u64], class_paths: &[&PathBuf]) -> Result<bool> {
        self.pause(setting);
        let Some((files, store)) = self.files.take().zip(setting.store.as_ref()).filter(|_| self.has_begun_test) else {
            return Ok(false);
        };
        let (scripts, root) = (&setting.scripts, &setting.scripts.places.root);
        let jvms = store.list()?.tests.iter().map(|test| test.header.jvm).collect::<Vec<_>>();
        let own = files_in(store, &jvms, |note| match note {
            Note::Launch { file, .. } => file.iter().map(|file| root.join(file)).collect(),
            _ => Vec::new(),
        })?;
        let of_helpers = files_in(store, helpers, |note| match note {
            Note::Reads(reads) => reads.iter().flat_map(|read| paths_of(&read.input, root, class_paths)).collect(),
            _ => Vec::new(),
        })?;
        // It lists folders to find its tests, and a new test changes nothing for the others.
        let counts = |path: &Path| !own.contains(path) && !path.is_dir();
        let opened = files.opened.map(|[between, in_tests]| {
            between.into_iter().chain(&in_tests - &of_helpers).filter(|path| counts(path)).collect()
        });
        let times = FileTimes::since(setting.began);
        let reads: Reads =
            [scripts.reads_of(opened, class_paths, &times), scripts.end(files.command, class_paths, &counts)].concat();
        let reads = reads.into_iter().map(|read| Read::by(Reader::EVERY_TEST, read)).collect();
        let surroundings = Surroundings { default_jdk: difa_project::default_jdk(), ..Surroundings::default() };
        store.save_shared_notes(self.id, &[Note::Surroundings(scripts.salt, surroundings), Note::Reads(reads)])?;
        Ok(true)
    }

    fn pause(&mut self, setting: &Setting) {
        if let Some((files, period)) = self.files.as_mut().and_then(|it| it.between.take().map(|period| (it, period))) {
            files.add(0, setting.scripts.end_period(period));
        }
    }

    fn resume(&mut self, setting: &Setting) {
        if let Some(files) = self.files.as_mut().filter(|_| self.running.is_empty()) {
            files.between = Some(setting.scripts.begin_period());
        }
    }
}

impl Files {
    fn add(&mut self, kind: usize, opened: Option<BTreeSet<PathBuf>>) {
        self.opened = self.opened.take().zip(opened).map(|(mut all, opened)| {
            all[kind].extend(opened);
            all
        });
    }
}

fn files_in(store: &Store, jvms: &[u64], files: impl Fn(&Note) -> Vec<PathBuf>) -> Result<BTreeSet<PathBuf>> {
    let records = store.jvm_records(&jvms.iter().copied().collect())?;
    Ok(records.values().flat_map(|record| record.notes()).flat_map(files).collect())
}

fn paths_of(input: &Input, root: &Path, class_paths: &[&PathBuf]) -> Vec<PathBuf> {
    match input {
        Input::File(Access::Opened, name) => vec![root.join(name)],
        Input::Resource(Access::Opened, name) => class_paths.iter().map(|folder| folder.join(name)).collect(),
        _ => Vec::new(),
    }
}
