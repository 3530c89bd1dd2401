//! One run of one item, and what it leaves in the store.

use crate::each::items::Item;
use crate::each::launch::Launch;
use crate::each::settings::Each;
use crate::helping::roles::ITEMS;
use crate::report::{JvmReports, Recorded};
use crate::session::corrections::DIED;
use crate::session::plan::{Plan, Session};
use crate::supervise::command::{Mode, Supervised};
use anyhow::Result;
use difa_model::Outcome;
use difa_protocol::{AgentOptions, INTERRUPTED};
use std::process::Stdio;
use std::time::{Duration, Instant};

/// How often the output of a running item is saved, in case `run` is killed with it.
const OUTPUT_INTERVAL: Duration = Duration::from_millis(500);

pub struct Attempt {
    /// `None` if the run was interrupted.
    pub outcome: Option<Outcome>,
    pub duration: Duration,
    pub reports: JvmReports,
    pub output: Vec<u8>,
    pub has_traced: bool,
    /// A JVM died among tests of its own, so others may not have run.
    pub has_lost_jvm: bool,
    /// What to save if the run turns out to trace classes, though this item ran none.
    pub empty_test: Option<Recorded>,
    /// The JVM that ran the item, if it is dead. One that lives has logged the outcome itself.
    pub dead_jvm: Option<u64>,
}

/// Keeps the time and the output of a running item.
pub struct Watch<'a> {
    plan: &'a Plan,
    item: &'a Item,
    start: Instant,
    next_save: Duration,
    saved_bytes: usize,
}

impl<'a> Watch<'a> {
    pub fn start(plan: &'a Plan, item: &'a Item) -> Self {
        Self { plan, item, start: Instant::now(), next_save: OUTPUT_INTERVAL, saved_bytes: 0 }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn pause(&mut self, running: &mut Supervised) -> Result<()> {
        running.pause();
        if self.elapsed() >= self.next_save && running.jvms.all.iter().any(|jvm| jvm.class_matched) {
            self.next_save = self.elapsed() + OUTPUT_INTERVAL;
            let output = running.capture.as_mut().map(|capture| capture.so_far()).unwrap_or_default();
            if std::mem::replace(&mut self.saved_bytes, output.len()) != output.len() {
                self.plan.save_output(&self.item.name, &output)?;
            }
        }
        Ok(())
    }
}

impl Attempt {
    /// Runs an item in a process of its own.
    pub fn run_alone(session: &Session, each: &Each, item: &Item) -> Result<Self> {
        let (words, launch) = (item.fill(&session.plan.command), Launch::begin(session, item));
        let options = AgentOptions { test: Some(item.name.clone()), ..session.plan.options.clone() };
        let mut jvms = session.listen_for_items(&words, options)?;
        jvms.roles.begin_test(ITEMS, item.name.clone(), Vec::new())?;
        let mut command = session.attached(&words, &jvms)?;
        command.stdin(each.input(item)?.map_or(Stdio::null(), Stdio::from));
        let mut watch = Watch::start(session.plan, item);
        let mut running = Supervised::spawn(command, Mode::Captured, jvms)?;
        let outcome = loop {
            match running.status()? {
                Some(status) if status.success() => break Some(Outcome::Pass),
                _ if session.interrupt.signal().is_some() => break None,
                Some(status) => break Some(if status.code().is_some() { Outcome::Fail } else { Outcome::Crash }),
                None if watch.elapsed() >= each.timeout => break Some(Outcome::Timeout),
                None => watch.pause(&mut running)?,
            }
        };
        let duration = watch.elapsed();
        // A JVM that is killed outright saves nothing, so an interruption leaves any earlier record as it was.
        if outcome.is_none() {
            running.kill()?
        } else {
            running.stop(each.grace())?
        }
        let mut attempt = Self::conclude(session, (item, launch), &mut running, outcome, duration)?;
        running.jvms.finish(outcome.map(|_| Outcome::Crash));
        let JvmReports { saved, failures, .. } = running.jvms.take_reports();
        attempt.reports.saved.extend(saved);
        attempt.reports.failures.extend(failures);
        Ok(attempt)
    }

    /// Brings the store in line with how the item ended. The JVMs that are still alive have said all of it.
    pub fn conclude(
        session: &Session,
        (item, launch): (&Item, Option<Launch>),
        running: &mut Supervised,
        outcome: Option<Outcome>,
        duration: Duration,
    ) -> Result<Self> {
        let plan = session.plan;
        let (mut reports, output) = (running.jvms.take_reports(), running.take_output());
        let has_traced = running.jvms.all.iter().any(|jvm| jvm.class_matched);
        let death = outcome.map(|outcome| if outcome == Outcome::Timeout { outcome } else { Outcome::Crash });
        let mut was_cut_short = false;
        for jvm in running.jvms.all.iter_mut().filter(|jvm| !jvm.is_alive()) {
            was_cut_short |= jvm.is_shared && jvm.was_cut_short();
            plan.settle_open_tests(jvm, death, &mut reports)?;
        }
        let name = &item.name;
        let has_inner_tests = reports.saved.iter().any(|test| test.name != *name);
        let is_unprofiled = reports.unprofiled.contains_key(name);
        let mut empty_test = None;
        let jvms = &running.jvms.all;
        let own_jvm = jvms.iter().find(|jvm| jvm.name.as_ref() == Some(name)).or(jvms.first());
        let dead_jvm = own_jvm.filter(|jvm| !jvm.is_alive()).map(|jvm| jvm.id);
        match (reports.saved.iter_mut().rfind(|test| test.name == *name), outcome) {
            // Its JVM died, or could not save it, and the store is settled.
            _ if is_unprofiled => {}
            (None, Some(outcome)) if plan.is_untraced() && !has_inner_tests => {
                reports.saved.push(Recorded { name: name.clone(), outcome, incomplete: None })
            }
            (Some(test), Some(outcome)) => plan.correct(dead_jvm, test, outcome, None)?,
            // A script may have had more to do after its JVM.
            (Some(test), None) => plan.correct(dead_jvm, test, Outcome::Unknown, Some(INTERRUPTED))?,
            (None, None) => {}
            // The program marks its own tests, so the item is none.
            (None, Some(Outcome::Pass | Outcome::Fail)) if has_inner_tests => {}
            _ if !reports.failures.is_empty() => {
                drop(reports.unprofiled.insert(name.clone(), "the agent failed".into()))
            }
            _ if running.jvms.all.is_empty() => {
                drop(reports.unprofiled.insert(name.clone(), "it started no JVM".into()))
            }
            // Only the JVMs that it started have run traced classes.
            (None, Some(outcome))
                if own_jvm.is_some_and(|jvm| !jvm.class_matched) && running.jvms.roles.has_parts(name) =>
            {
                let test = Recorded { name: name.clone(), outcome, incomplete: None };
                plan.save_empty(dead_jvm, &test, duration)?;
                reports.saved.push(test);
            }
            (None, Some(outcome)) if !has_traced => {
                empty_test = Some(Recorded { name: name.clone(), outcome, incomplete: None })
            }
            (None, Some(_)) => {
                reports.saved.push(plan.save_death(
                    dead_jvm,
                    name.clone(),
                    death.unwrap_or(Outcome::Crash),
                    duration,
                )?);
                reports.unprofiled.insert(name.clone(), DIED.to_owned());
            }
        }
        let saved = reports
            .saved
            .iter_mut()
            .rfind(|test| test.name == *name)
            .filter(|_| !reports.unprofiled.contains_key(name));
        let is_saved =
            saved.map(|test| running.jvms.roles.add_parts(name, &mut test.incomplete)).transpose()?.is_some();
        launch.map_or(Ok(()), |launch| launch.end(session, item, is_saved, &running.jvms.roles.class_paths()))?;
        if has_traced {
            // A test that died within the item has no other trace of why.
            let died = reports.unprofiled.keys().filter(|died| *died != name);
            died.chain([name]).try_for_each(|name| plan.save_output(name, &output))?;
        }
        let has_lost_jvm = was_cut_short && has_inner_tests;
        Ok(Self { outcome, duration, reports, output, has_traced, has_lost_jvm, empty_test, dead_jvm })
    }
}
