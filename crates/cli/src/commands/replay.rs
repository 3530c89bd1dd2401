use crate::options::{StoreOption, UsageError};
use crate::run_summary::print_list;
use crate::terminal::progress_bar;
use anyhow::{Context, Result, bail};
use difa_model::{ProfileType, ProfileTypes, UntracedMethod, counted, one_line};
use difa_protocol::{Notice, parse_memory};
use difa_recorder::{Recorder, Settings};
use difa_store::Store;
use difa_trace::{Detail, LogError, LogReader, Message};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use walkdir::WalkDir;

/// Turn event logs into profiles, without a JVM
///
/// Logs come from `run --log DIR`. Those of a folder are replayed oldest first, so each test's last run stays.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile run --log logs --log-only -- mvn test
  difa-profile replay logs
  difa-profile replay logs --profile bb,dup --store small")]
pub struct Replay {
    /// Log files, or folders that hold them
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// Profile types, comma-separated: mc, mcp, bb, bbe, dup, ifp, slicep, basic, full [default: as the log's run asked]
    #[arg(long, value_name = "LIST")]
    profile: Option<ProfileTypes>,
    /// The collector's memory limit, such as 2g
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
}

#[derive(Default)]
struct Summary {
    /// Each test, with the reason if it is incomplete.
    tests: BTreeMap<String, Option<String>>,
    untraced: BTreeSet<UntracedMethod>,
}

impl Replay {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        if self.profile.is_some_and(|types| types.contains(ProfileType::Imported)) {
            bail!(UsageError("`imported` cannot be replayed: such profiles come from `difa-profile import`".into()));
        }
        let logs = self.logs.iter().map(|path| logs_in(path)).collect::<Result<Vec<_>>>()?.concat();
        let store = store.path();
        // The recorder catches a fault of the collector, which is then reported as an error.
        std::panic::set_hook(Box::new(|_| {}));
        let (mut summary, mut failures) = (Summary::default(), 0);
        let bar = progress_bar("Replaying", logs.len() as u64);
        for log in &logs {
            match self.replay(log, &store, &mut summary) {
                Ok(None) => {}
                Ok(Some(warning)) => bar.suspend(|| eprintln!("warning: {} {warning}", log.display())),
                Err(error) => {
                    bar.suspend(|| eprintln!("error: cannot replay {}: {error:#}", log.display()));
                    failures += 1;
                }
            }
            bar.inc(1);
        }
        bar.finish_and_clear();
        drop(std::panic::take_hook());

        if failures < logs.len() || !summary.tests.is_empty() {
            let (tests, logs) = (counted(summary.tests.len(), "test"), counted(logs.len(), "log"));
            eprintln!("Recorded {tests} from {logs}, into {}.", store.display());
        }
        let incomplete = summary.tests.iter().filter_map(|(name, reason)| Some((name, reason.as_deref()?)));
        print_list("warning: incomplete", incomplete);
        print_list("warning: not traced", summary.untraced.iter().map(|method| (&method.name, &*method.reason)));
        Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// Gives a warning if the log is cut off. The tests that ended before any trouble are saved.
    fn replay(&self, log: &Path, store: &Path, summary: &mut Summary) -> Result<Option<String>> {
        let (mut reader, session) = match LogReader::open(BufReader::new(File::open(log)?)) {
            Err(LogError::CutOff) => return Ok(Some("is cut off before its first event".into())),
            opened => opened?,
        };
        let types = self.profile.unwrap_or(session.types);
        if Detail::needed_for(types) > session.detail {
            bail!(
                "it was recorded for {}, and lacks the events for {types}: record it again with `difa-profile run \
                 --profile {types} --log DIR -- ...`",
                session.types
            );
        }
        let settings = Settings { types, memory_limit: self.memory, resume: false };
        let mut recorder = Recorder::new(session, Store::open_or_create(store)?, settings);
        let mut has_exited = false;
        loop {
            let message = match reader.read() {
                Ok(Some(message)) => message,
                Ok(None) if has_exited => return Ok(None),
                Ok(None) | Err(LogError::CutOff) => break,
                Err(error) => bail!("{error}; the tests that ended before that point are kept"),
            };
            has_exited |= matches!(message, Message::Exit { .. });
            if let Message::Untraced(method) = &message {
                summary.untraced.insert(method.clone());
            }
            let mut failure = None;
            recorder.accept(message, |notice| match notice {
                Notice::TestSaved { name, incomplete, .. } => drop(summary.tests.insert(name, incomplete)),
                Notice::Failure(problem) => failure = Some(problem),
                _ => {}
            });
            if let Some(problem) = failure {
                bail!("{problem}");
            }
        }
        let lost: Vec<_> = recorder.unfinished_tests().map(one_line).collect();
        let lost = if lost.is_empty() { String::new() } else { format!(", but not {}", lost.join(", ")) };
        Ok(Some(format!("is cut off: the tests that had ended are kept{lost}")))
    }
}

/// A log's name starts with the time at which its JVM started.
fn logs_in(path: &Path) -> Result<Vec<PathBuf>> {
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
