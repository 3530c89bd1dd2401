//! Turns event logs into profiles.

use crate::{Recorder, Settings};
use anyhow::{Context, Result, bail};
use difa_model::{Profile, ProfileType, ProfileTypes, TestHeader, UntracedMethod, one_line};
use difa_protocol::{INTERRUPTED, Notice};
use difa_store::Store;
use difa_trace::{Detail, LogError, LogReader, Message};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::Duration;
use walkdir::WalkDir;

pub struct Replayer {
    store: PathBuf,
    /// By default, as each log's run asked.
    types: Option<ProfileTypes>,
    memory_limit: usize,
    /// Each test so far, with the reason if it is incomplete.
    pub tests: BTreeMap<String, Option<String>>,
    pub untraced: BTreeSet<UntracedMethod>,
    /// By test: the helpers that have parts of it, each with the time at which it last served the test.
    helpers: BTreeMap<String, BTreeMap<u64, Duration>>,
    /// By test: when its own JVM started.
    began: BTreeMap<String, Duration>,
}

impl Replayer {
    pub fn new(store: PathBuf, types: Option<ProfileTypes>, memory: Option<u64>) -> Self {
        let memory_limit = crate::memory_limit(memory);
        Self {
            store,
            types,
            memory_limit,
            tests: BTreeMap::new(),
            untraced: BTreeSet::new(),
            helpers: BTreeMap::new(),
            began: BTreeMap::new(),
        }
    }

    /// Adds the helpers' work to their tests, once all logs are replayed. A driver's test is known only from them, and
    /// its outcome is not.
    pub fn finish(&mut self) -> Result<()> {
        let Some(store) = (!self.helpers.is_empty()).then(|| Store::open(&self.store)).transpose()? else {
            return Ok(());
        };
        for (test, helpers) in std::mem::take(&mut self.helpers) {
            let (&first, _) = helpers.first_key_value().expect("each has one");
            let (header, own) = if self.tests.contains_key(&test) {
                (store.header(&test)?, store.profile(&test, ProfileTypes::all())?)
            } else if let Some((part, _)) = store.part(first, &test, ProfileTypes::NONE)? {
                (TestHeader { jvm: 0, ..part }, Profile::default())
            } else {
                continue;
            };
            // The folder may also have the logs of earlier runs.
            let began = self.began.get(&test).copied().unwrap_or_default();
            let helpers = helpers.into_iter().filter(|&(_, at)| at >= began).map(|(jvm, _)| jvm).collect();
            self.tests.insert(test, store.save_with_parts(TestHeader { helpers, ..header }, own)?.incomplete);
        }
        Ok(())
    }

    /// Gives a warning if the log is cut off. The tests that ended before any trouble are saved.
    pub fn replay(&mut self, log: &Path) -> Result<Option<String>> {
        let (mut reader, session) = match LogReader::open(BufReader::new(File::open(log)?)) {
            Err(LogError::CutOff) => return Ok(Some("is cut off before its first event".into())),
            opened => opened?,
        };
        let types = self.types.unwrap_or(session.types);
        let lacks_values = types.without(session.types).contains(ProfileType::Values);
        if Detail::needed_for(types) > session.detail || lacks_values {
            bail!(
                "it was recorded for {}, and lacks the events for {types}: record it again with `difa-profile run \
                 --profile {types} --log DIR -- ...`",
                session.types
            );
        }
        let settings = Settings { types, memory_limit: self.memory_limit, resume: false };
        let store = Store::open_or_create(&self.store)?;
        let blank = TestHeader {
            rules_version: session.rules_version,
            recorded_at: session.started_at,
            ..TestHeader::new("", types)
        };
        let (jvm, started_at) = (session.jvm, session.started_at);
        let mut recorder = Recorder::new(session, Some(store.clone()), settings);
        let (mut has_exited, mut corrected) = (false, BTreeSet::new());
        loop {
            let message = match reader.read() {
                Ok(Some(message)) => message,
                Ok(None) if has_exited => return Ok(None),
                Ok(None) | Err(LogError::CutOff) => break,
                Err(error) => bail!("{error}; the tests that ended before that point are kept"),
            };
            has_exited |= matches!(message, Message::Exit { .. });
            match &message {
                Message::Untraced(method) => drop(self.untraced.insert(method.clone())),
                Message::WindowEnded { served, at, .. } => {
                    for test in &served.tests {
                        self.helpers.entry(test.clone()).or_default().insert(jvm, started_at.saturating_add(*at));
                    }
                }
                Message::Fault(reason) if reason == INTERRUPTED => recorder.interrupt(),
                _ => corrected.extend(self.apply_correction(&store, &blank, &message)?),
            }
            let mut failure = None;
            recorder.accept(message, |notice| match notice {
                Notice::TestSaved { name, incomplete, .. } => {
                    self.began.insert(name.clone(), started_at);
                    self.tests.insert(name, incomplete);
                }
                Notice::Failure(problem) | Notice::TestUnsaved { cause: problem, .. } => failure = Some(problem),
                _ => {}
            });
            if let Some(problem) = failure {
                bail!("{problem}");
            }
        }
        let lost: Vec<_> =
            recorder.unfinished_tests().filter(|test| !corrected.contains(*test)).map(one_line).collect();
        let lost = if lost.is_empty() { String::new() } else { format!(", but not {}", lost.join(", ")) };
        Ok(Some(format!("is cut off: the tests that had ended are kept{lost}")))
    }

    /// Makes a change that `run` made to its own store, and gives the test's name. `blank` is what the log's tests share.
    fn apply_correction(&mut self, store: &Store, blank: &TestHeader, message: &Message) -> Result<Option<String>> {
        let (name, incomplete) = match *message {
            Message::TestCorrected { ref name, outcome, ref incomplete } if self.tests.contains_key(name) => {
                store.update_header(name, |header| {
                    (header.outcome, header.incomplete) = (outcome, incomplete.clone().or(header.incomplete.take()))
                })?;
                (name, store.header(name)?.incomplete)
            }
            Message::TestWithoutRows { ref name, outcome, ref incomplete, duration } => {
                let header = TestHeader {
                    name: name.clone(),
                    outcome,
                    incomplete: incomplete.clone(),
                    duration,
                    ..blank.clone()
                };
                match incomplete {
                    Some(_) => (name, store.save_without_rows(&header)?),
                    None => (name, store.save_test(&header, &Profile::default()).map(|()| None)?),
                }
            }
            _ => return Ok(None),
        };
        self.tests.insert(name.clone(), incomplete);
        Ok(Some(name.clone()))
    }
}

/// The file itself, or a folder's logs, oldest first: a log's name starts with the time at which its JVM started.
pub fn logs_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.metadata().with_context(|| format!("cannot read {}", path.display()))?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut logs = Vec::new();
    for entry in WalkDir::new(path) {
        let file = entry?.into_path();
        let is_hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if file.is_file() && !is_hidden && file.extension().is_some_and(|extension| extension == "difalog") {
            logs.push(file);
        }
    }
    if logs.is_empty() {
        bail!("{} holds no .difalog files: logs come from `difa-profile run --log DIR`", path.display());
    }
    logs.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
    Ok(logs)
}
