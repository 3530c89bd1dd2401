//! What both kinds of run share: their surroundings, and the changes that they make to the store.

use crate::agent::{Agent, TOOL_OPTIONS};
use crate::interrupt::Interrupt;
use crate::notices::Notices;
use crate::report::{Ending, Recorded, Report};
use crate::watchdog::Watchdog;
use anyhow::{Context, Result};
use difa_model::{Outcome, Profile, TestHeader};
use difa_protocol::AgentOptions;
use difa_store::Store;
use std::collections::HashSet;
use std::process::Command;
use std::time::Duration;

pub const INTERRUPTED: &str = "the run was interrupted before the test ended";
pub const DIED: &str = "its JVM died before it could save the profile";

pub struct Plan {
    pub agent: Agent,
    /// With absolute paths.
    pub options: AgentOptions,
    /// `None` when only logs are kept.
    pub store: Option<Store>,
    /// The program and its arguments.
    pub command: Vec<String>,
    pub resume: bool,
    pub fresh: bool,
}

pub struct Session<'a> {
    pub plan: &'a Plan,
    pub agent: Agent,
    pub interrupt: Interrupt,
    pub scratch: tempfile::TempDir,
    pub watchdog: Watchdog,
}

impl<'a> Session<'a> {
    pub fn start(plan: &'a Plan) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("difa-run").tempdir();
        let scratch = scratch.context("cannot make a temporary folder (set TMPDIR to one that you can write to)")?;
        let watchdog = Watchdog::start(scratch.path()).context("cannot start /bin/sh")?;
        Ok(Self {
            plan,
            agent: plan.agent.for_any_locale(scratch.path())?,
            interrupt: Interrupt::listen()?,
            scratch,
            watchdog,
        })
    }

    /// A new folder for notices, and the options that send them there.
    pub fn listen(&self) -> Result<(Notices, AgentOptions)> {
        let notices = Notices::new(self.scratch.path())?;
        let options = AgentOptions { notices: Some(notices.folder().to_owned()), ..self.plan.options.clone() };
        Ok((notices, options))
    }

    /// A command whose every JVM gets the agent.
    pub fn attached(&self, words: &[String], options: AgentOptions) -> Result<Command> {
        let project = difa_builds::project_root(words, &std::env::current_dir()?);
        let mut command = difa_builds::command(words, self.scratch.path())?;
        command.env(TOOL_OPTIONS, self.agent.tool_options(&AgentOptions { project, ..options }));
        Ok(command)
    }

    /// Changes a test that the agent saved.
    pub fn correct(&self, test: &mut Recorded, outcome: Outcome, incomplete: Option<&str>) -> Result<()> {
        if test.outcome == outcome && incomplete.is_none() {
            return Ok(());
        }
        test.outcome = outcome;
        test.incomplete = incomplete.map(str::to_owned).or(test.incomplete.take());
        let Some(store) = &self.plan.store else { return Ok(()) };
        Ok(store.update_header(&test.name, |header| {
            (header.outcome, header.incomplete) = (outcome, test.incomplete.clone())
        })?)
    }

    /// Saves a test of which the agent saved nothing.
    pub fn save_empty(&self, test: &Recorded, duration: Duration) -> Result<()> {
        let Some(store) = &self.plan.store else { return Ok(()) };
        let header = TestHeader::new(&test.name, self.plan.options.profile);
        let header = TestHeader { outcome: test.outcome, incomplete: test.incomplete.clone(), duration, ..header };
        Ok(store.save_test(&header, &Profile::default())?)
    }

    /// For `--fresh`. A run that went wrong drops nothing, since it cannot tell which tests are gone.
    pub fn drop_unrecorded(&self, report: &mut Report, also_kept: &HashSet<&str>) -> Result<()> {
        let has_finished = !matches!(report.ending, Ending::Interrupted(_) | Ending::Exited(128..));
        let has_tests = if report.recorded.is_empty() { report.skipped > 0 } else { report.class_matched };
        let is_sound = has_finished && has_tests && report.failures.is_empty();
        let Some(store) = self.plan.store.as_ref().filter(|_| self.plan.fresh && is_sound) else { return Ok(()) };
        let listing = store.list()?;
        report.dropped = store.remove_damaged(&listing)?;
        for name in listing.tests.iter().map(|test| test.header.name.as_str()) {
            if !(report.recorded.contains_key(name) || report.unprofiled.contains_key(name) || also_kept.contains(name))
            {
                store.remove_test(name)?;
                report.dropped += 1;
            }
        }
        Ok(())
    }
}
