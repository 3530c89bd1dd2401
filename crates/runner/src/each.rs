//! Runs a command once for each item, several at a time.

use crate::items::Item;
use crate::java_command::JavaCommand;
use crate::notices::Heard;
use crate::report::{Ending, Recorded, Report};
use crate::reuse::ReusedJvm;
use crate::session::{DIED, INTERRUPTED, Plan, Session};
use crate::supervised::{Mode, Supervised};
use anyhow::{Context, Result};
use difa_model::{Outcome, RULES_VERSION};
use difa_protocol::AgentOptions;
use difa_store::{State, StoredTest};
use std::collections::HashSet;
use std::fs::File;
use std::process::Stdio;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

pub struct Each {
    pub items: Vec<Item>,
    pub jobs: usize,
    pub timeout: Duration,
    /// Whether the item's file is the command's standard input.
    pub stdin: bool,
    pub reuse: Option<JavaCommand>,
}

#[derive(Clone, Copy)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
    pub failed: usize,
    pub class_matched: bool,
}

/// One run of one item.
pub(crate) struct Attempt {
    /// `None` if the run was interrupted.
    pub outcome: Option<Outcome>,
    pub duration: Duration,
    pub heard: Heard,
    pub output: Vec<u8>,
    pub reach: Reach,
}

/// How far the agent got with an item.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    NoJvm,
    NoTracedClass,
    Traced,
}

impl Each {
    /// How long a JVM has for saving its test, once that has timed out.
    pub(crate) fn grace(&self) -> Duration {
        self.timeout.clamp(Duration::from_secs(10), Duration::from_secs(60))
    }

    pub(crate) fn input(&self, item: &Item) -> Result<Option<File>> {
        let open = || {
            anyhow::ensure!(!std::path::Path::new(&item.text).is_dir(), "it is a folder");
            Ok(File::open(&item.text)?)
        };
        self.stdin
            .then(open)
            .transpose()
            .with_context(|| format!("--stdin needs files, and cannot read `{}`", item.text))
    }
}

pub fn run_each(plan: &Plan, each: &Each, on_progress: &(dyn Fn(Progress) + Sync)) -> Result<Report> {
    let finished = finished_tests(plan)?;
    let (skipped, pending): (Vec<_>, Vec<_>) = each.items.iter().partition(|item| finished.contains(&item.name));
    pending.iter().try_for_each(|item| each.input(item).map(drop))?;
    let progress = Progress { done: 0, total: pending.len(), failed: 0, class_matched: false };
    on_progress(progress);
    let report = Report { skipped: skipped.len(), ..Report::default() };
    let session = Session::start(plan)?;
    let tally = Mutex::new(Tally { report, progress, traced_nothing: Vec::new() });
    let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let queue = Queue { session: &session, each, pending, next, has_failed, tally, on_progress };
    std::thread::scope(|scope| {
        let work = || queue.work().inspect_err(|_| queue.has_failed.store(true, Ordering::Relaxed));
        let workers: Vec<_> = (0..each.jobs.min(queue.pending.len())).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panicked"))
    })?;

    let Tally { mut report, traced_nothing, .. } = queue.tally.into_inner().expect("no worker panicked");
    // If no class ever matched, the mistake is in the command, and empty profiles must not replace good ones.
    if report.class_matched {
        for (test, attempt) in traced_nothing {
            session.save_empty(&test, attempt.duration)?;
            save_output(plan, &test.name, &attempt.output)?;
            report.record(test);
        }
    }
    report.ending = session.interrupt.signal().map_or(Ending::ItemsDone, Ending::Interrupted);
    session.drop_unrecorded(&mut report, &skipped.iter().map(|item| item.name.as_str()).collect())?;
    Ok(report)
}

/// What `--resume` skips: tests that are whole, with every type that is now asked for.
fn finished_tests(plan: &Plan) -> Result<HashSet<String>> {
    let Some(store) = plan.store.as_ref().filter(|_| plan.resume) else { return Ok(HashSet::new()) };
    let is_finished = |StoredTest { header, state }: &StoredTest| {
        *state == State::Ok
            && header.rules_version == RULES_VERSION
            && plan.options.profile.without(header.types).is_empty()
    };
    Ok(store.list()?.tests.into_iter().filter(is_finished).map(|test| test.header.name).collect())
}

fn save_output(plan: &Plan, name: &str, output: &[u8]) -> Result<()> {
    Ok(plan.store.iter().try_for_each(|store| store.save_output(name, output))?)
}

struct Queue<'a> {
    session: &'a Session<'a>,
    each: &'a Each,
    pending: Vec<&'a Item>,
    next: AtomicUsize,
    has_failed: AtomicBool,
    tally: Mutex<Tally>,
    on_progress: &'a (dyn Fn(Progress) + Sync),
}

struct Tally {
    report: Report,
    progress: Progress,
    traced_nothing: Vec<(Recorded, Attempt)>,
}

impl Queue<'_> {
    fn work(&self) -> Result<()> {
        let mut reused: Option<ReusedJvm> = None;
        while let Some(item) = self.next_item() {
            let attempt = match &self.each.reuse {
                None => run_alone(self.session, self.each, item)?,
                Some(java) => {
                    if !reused.as_mut().is_some_and(ReusedJvm::is_usable) {
                        self.retire(reused.take())?;
                        reused = ReusedJvm::start(self.session, self.each, java)?;
                    }
                    let Some(jvm) = &mut reused else { break };
                    jvm.run(item)?
                }
            };
            self.settle(item, attempt)?;
        }
        self.retire(reused)
    }

    fn next_item(&self) -> Option<&Item> {
        let should_stop = self.session.interrupt.signal().is_some() || self.has_failed.load(Ordering::Relaxed);
        if should_stop { None } else { self.pending.get(self.next.fetch_add(1, Ordering::Relaxed)).copied() }
    }

    fn retire(&self, jvm: Option<ReusedJvm>) -> Result<()> {
        if let Some(heard) = jvm.map(ReusedJvm::finish).transpose()? {
            self.tally.lock().expect("no worker panicked").report.add(heard);
        }
        Ok(())
    }

    /// Brings the store and the report in line with how the item ended.
    fn settle(&self, item: &Item, mut attempt: Attempt) -> Result<()> {
        let (session, name) = (self.session, &item.name);
        let mut heard = std::mem::take(&mut attempt.heard);
        let own = heard.saved.iter_mut().rfind(|test| test.name == *name);
        let (mut unprofiled, mut traced_nothing) = (None, None);
        match (own, attempt.outcome) {
            (Some(test), None) => session.correct(test, Outcome::Unknown, Some(INTERRUPTED))?,
            (Some(test), Some(outcome)) => {
                session.correct(test, outcome, None)?;
                save_output(session.plan, name, &attempt.output)?;
            }
            (None, None) => {}
            (None, Some(outcome)) => match attempt.reach {
                // The program marks its own tests, so the item is none.
                _ if !heard.saved.is_empty() && matches!(outcome, Outcome::Pass | Outcome::Fail) => {}
                _ if !heard.failures.is_empty() => unprofiled = Some("the agent failed"),
                Reach::NoJvm => unprofiled = Some("it started no JVM"),
                Reach::NoTracedClass => {
                    traced_nothing = Some(Recorded { name: name.clone(), outcome, incomplete: None })
                }
                Reach::Traced => {
                    let outcome = if outcome == Outcome::Timeout { outcome } else { Outcome::Crash };
                    let test = Recorded { name: name.clone(), outcome, incomplete: Some(DIED.to_owned()) };
                    session.save_empty(&test, attempt.duration)?;
                    save_output(session.plan, name, &attempt.output)?;
                    heard.saved.push(test);
                    unprofiled = Some(DIED);
                }
            },
        }

        let tally = &mut *self.tally.lock().expect("no worker panicked");
        tally.progress.done += 1;
        tally.progress.failed += usize::from(attempt.outcome.is_some_and(Outcome::is_failure));
        if attempt.reach != Reach::Traced {
            tally.report.sample_output.get_or_insert_with(|| attempt.output.clone());
        }
        tally.report.add(heard);
        tally.report.unprofiled.extend(unprofiled.map(|reason| (name.clone(), reason.to_owned())));
        tally.traced_nothing.extend(traced_nothing.map(|test| (test, attempt)));
        tally.progress.class_matched = tally.report.class_matched;
        (self.on_progress)(tally.progress);
        Ok(())
    }
}

/// Runs an item in a process of its own.
fn run_alone(session: &Session, each: &Each, item: &Item) -> Result<Attempt> {
    let (notices, options) = session.listen()?;
    let options = AgentOptions { test: Some(item.name.clone()), ..options };
    let mut command = session.attached(&item.fill(&session.plan.command), options)?;
    command.stdin(each.input(item)?.map_or(Stdio::null(), Stdio::from));
    let start = Instant::now();
    let mut running = Supervised::spawn(command, Mode::Captured, notices, &session.watchdog)?;
    let outcome = loop {
        match running.status()? {
            Some(status) if status.success() => break Some(Outcome::Pass),
            _ if session.interrupt.signal().is_some() => break None,
            Some(status) => break Some(if status.code().is_some() { Outcome::Fail } else { Outcome::Crash }),
            None if start.elapsed() >= each.timeout => break Some(Outcome::Timeout),
            None => running.pause(None),
        }
        running.refresh()?;
    };
    let duration = start.elapsed();
    // A JVM that is killed outright saves nothing, so an interruption leaves any earlier record of the test as it was.
    if outcome.is_none() {
        running.kill()?
    } else {
        running.stop(each.grace())?
    }
    let heard = running.notices.take()?;
    let reach = match heard {
        Heard { class_matched: true, .. } => Reach::Traced,
        Heard { jvms: 0, .. } => Reach::NoJvm,
        _ => Reach::NoTracedClass,
    };
    Ok(Attempt { outcome, duration, heard, output: running.take_output(), reach })
}
