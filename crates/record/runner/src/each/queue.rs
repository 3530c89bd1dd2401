//! Runs a command once for each item, several at a time.

use crate::each::attempt::Attempt;
use crate::each::choosing::Choosing;
use crate::each::items::Item;
use crate::each::reuse::ReusedJvm;
use crate::each::settings::Each;
use crate::report::{Ending, Report};
use crate::session::plan::{Plan, Session};
use crate::supervise::chooser::Chooser;
use anyhow::Result;
use difa_model::{Outcome, RULES_VERSION};
use difa_store::{State, StoredTest};
use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

#[derive(Clone, Copy)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
    pub failed: usize,
    pub class_matched: bool,
}

/// With a `chooser`, only the items that it wants run.
pub fn run_each(
    plan: &Plan,
    each: &Each,
    chooser: Option<&mut (dyn Chooser + 'static)>,
    on_progress: &(dyn Fn(Progress) + Sync),
) -> Result<Report> {
    let finished = finished_tests(plan)?;
    let (skipped, mut pending): (Vec<_>, Vec<_>) = each.items.iter().partition(|item| finished.contains(&item.name));
    pending.iter().try_for_each(|item| each.input(item).map(drop))?;
    let choosing = Choosing::new(chooser);
    let progress = Progress { done: 0, total: choosing.put_in_order(&mut pending), failed: 0, class_matched: false };
    on_progress(progress);
    let report = Report { skipped: skipped.len(), ..Report::default() };
    let session = Session::start(plan, each.suite())?;
    let tally = Mutex::new(Tally { report, progress, traced_nothing: Vec::new() });
    let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let queue = Queue { session: &session, each, choosing, pending, next, has_failed, tally, on_progress };
    std::thread::scope(|scope| {
        let work = || queue.work().inspect_err(|_| queue.has_failed.store(true, Ordering::Relaxed));
        let workers: Vec<_> = (0..each.jobs.min(queue.pending.len())).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panicked"))
    })?;

    let Tally { mut report, traced_nothing, .. } = queue.tally.into_inner().expect("no worker panicked");
    // If no class ever matched, the mistake is in the command, and empty profiles must not replace good ones.
    if report.class_matched {
        for Attempt { empty_test, dead_jvm, duration, output, .. } in traced_nothing {
            let Some(test) = empty_test else { continue };
            plan.save_empty(dead_jvm, &test, duration)?;
            plan.save_output(&test.name, &output)?;
            report.record(test);
        }
    }
    report.ending = session.interrupt.signal().map_or(Ending::ItemsDone, Ending::Interrupted);
    plan.drop_unrecorded(&mut report, &skipped.iter().map(|item| item.name.as_str()).collect())?;
    Ok(report)
}

/// What `--resume` skips: tests that are whole, with every type that is now asked for.
fn finished_tests(plan: &Plan) -> Result<HashSet<String>> {
    let Some(store) = plan.store.as_ref().filter(|_| plan.resume) else { return Ok(HashSet::new()) };
    let is_finished = |StoredTest { header, state }: &StoredTest| {
        *state == State::Ok
            && header.rules_version == RULES_VERSION
            && plan.options.profile.without(header.types).is_empty()
            && store.is_intact(&header.name)
    };
    Ok(store.list()?.tests.into_iter().filter(is_finished).map(|test| test.header.name).collect())
}

struct Queue<'a, 'b> {
    session: &'a Session<'a>,
    each: &'a Each,
    choosing: Choosing<'b>,
    pending: Vec<&'a Item>,
    next: AtomicUsize,
    has_failed: AtomicBool,
    tally: Mutex<Tally>,
    on_progress: &'a (dyn Fn(Progress) + Sync),
}

struct Tally {
    report: Report,
    progress: Progress,
    traced_nothing: Vec<Attempt>,
}

impl Queue<'_, '_> {
    fn work(&self) -> Result<()> {
        let mut reused: Option<ReusedJvm> = None;
        while let Some(item) = self.next_item() {
            let attempt = match &self.each.reuse {
                None => Attempt::run_alone(self.session, self.each, item)?,
                Some(java) => {
                    if !reused.as_mut().map_or(Ok(false), ReusedJvm::is_usable)? {
                        self.retire(reused.take())?;
                        reused = ReusedJvm::start(self.session, self.each, java)?;
                    }
                    let Some(jvm) = &mut reused else { break };
                    jvm.run(item)?
                }
            };
            self.choosing.end(item, attempt.outcome.is_some_and(Outcome::is_failure));
            self.count(attempt);
        }
        self.retire(reused)
    }

    fn next_item(&self) -> Option<&Item> {
        let should_stop = self.session.interrupt.signal().is_some() || self.has_failed.load(Ordering::Relaxed);
        let next = || self.pending.get(self.next.fetch_add(1, Ordering::Relaxed)).copied().filter(|_| !should_stop);
        std::iter::from_fn(next).find(|item| self.choosing.begin(item))
    }

    fn retire(&self, jvm: Option<ReusedJvm>) -> Result<()> {
        if let Some(reports) = jvm.map(ReusedJvm::finish).transpose()? {
            self.tally.lock().expect("no worker panicked").report.add(reports);
        }
        Ok(())
    }

    fn count(&self, mut attempt: Attempt) {
        let tally = &mut *self.tally.lock().expect("no worker panicked");
        tally.progress.done += 1;
        tally.progress.total = tally.progress.total.max(tally.progress.done);
        tally.report.has_begun_test = self.choosing.is_on();
        tally.progress.failed += usize::from(attempt.outcome.is_some_and(Outcome::is_failure));
        if !attempt.has_traced {
            tally.report.sample_output.get_or_insert_with(|| attempt.output.clone());
        }
        tally.report.has_lost_jvm |= attempt.has_lost_jvm;
        tally.report.add(std::mem::take(&mut attempt.reports));
        tally.traced_nothing.extend(attempt.empty_test.is_some().then_some(attempt));
        tally.progress.class_matched = tally.report.class_matched;
        (self.on_progress)(tally.progress);
    }
}
