//! The changes that `run` itself makes to the store. None of them takes away a test's rows, except `--fresh`.
//!
//! A change to a test is also added to the log of its `jvm`, so that a replay gives the same.

use crate::report::{JvmReports, Recorded, Report};
use crate::session::plan::Plan;
use crate::supervise::jvm::Jvm;
use anyhow::{Context, Result};
use difa_model::{Outcome, Profile, TestHeader};
use difa_trace::{LogWriter, Message, log_name_ending};
use std::collections::HashSet;
use std::time::Duration;

pub const DIED: &str = "its JVM died before it could save the profile";
const ENDED_BUT_UNSAVED: &str = "it had ended, but its JVM died before saving it, so the store has what it had";

impl Plan {
    /// Changes a test that the agent saved.
    pub(crate) fn correct(
        &self,
        jvm: Option<u64>,
        test: &mut Recorded,
        outcome: Outcome,
        incomplete: Option<&str>,
    ) -> Result<()> {
        if test.outcome == outcome && incomplete.is_none() {
            return Ok(());
        }
        test.outcome = outcome;
        test.incomplete = incomplete.map(str::to_owned).or(test.incomplete.take());
        let incomplete = incomplete.map(str::to_owned);
        self.add_to_log(jvm, &Message::TestCorrected { name: test.name.clone(), outcome, incomplete })?;
        let Some(store) = &self.store else { return Ok(()) };
        Ok(store.update_header(&test.name, |header| {
            (header.outcome, header.incomplete) = (outcome, test.incomplete.clone())
        })?)
    }

    /// Saves a test that ran no traced class.
    pub(crate) fn save_empty(&self, jvm: Option<u64>, test: &Recorded, duration: Duration) -> Result<()> {
        let (name, outcome) = (test.name.clone(), test.outcome);
        self.add_to_log(jvm, &Message::TestWithoutRows { name, outcome, incomplete: None, duration })?;
        let Some(store) = &self.store else { return Ok(()) };
        let header = TestHeader::new(&test.name, self.options.profile);
        let header = TestHeader { outcome: test.outcome, incomplete: test.incomplete.clone(), duration, ..header };
        Ok(store.save_test(&header, &Profile::default())?)
    }

    /// Saves the outcome of a test that was running when its JVM died.
    pub(crate) fn save_death(
        &self,
        jvm: Option<u64>,
        name: String,
        outcome: Outcome,
        duration: Duration,
    ) -> Result<Recorded> {
        let mut incomplete = Some(DIED.to_owned());
        let death = Message::TestWithoutRows { name: name.clone(), outcome, incomplete: incomplete.clone(), duration };
        self.add_to_log(jvm, &death)?;
        if let Some(store) = &self.store {
            let header = TestHeader { outcome, incomplete, duration, ..TestHeader::new(&name, self.options.profile) };
            incomplete = store.save_without_rows(&header)?;
        }
        Ok(Recorded { name, outcome, incomplete })
    }

    /// Accounts for the tests that a dead JVM left open. Those that were running get `outcome`, if there is one.
    pub(crate) fn settle_open_tests(
        &self,
        jvm: &mut Jvm,
        outcome: Option<Outcome>,
        reports: &mut JvmReports,
    ) -> Result<()> {
        // If no class matched, the mistake is in the command, and must leave no trace.
        for test in std::mem::take(&mut jvm.open_tests).into_iter().filter(|_| jvm.class_matched) {
            let header = self.store.as_ref().and_then(|store| store.header(&test.name).ok());
            match (header.filter(|header| header.jvm == jvm.id), outcome) {
                // It died between saving the test and saying so.
                (Some(TestHeader { name, outcome, incomplete, .. }), _) if test.has_ended => {
                    reports.saved.push(Recorded { name, outcome, incomplete })
                }
                _ if test.has_ended => drop(reports.unprofiled.insert(test.name, ENDED_BUT_UNSAVED.to_owned())),
                (_, Some(outcome)) => {
                    reports.unprofiled.insert(test.name.clone(), DIED.to_owned());
                    reports.saved.push(self.save_death(Some(jvm.id), test.name, outcome, test.began.elapsed())?);
                }
                (_, None) => {}
            }
        }
        Ok(())
    }

    /// `jvm` must be dead, so that nothing else writes its log.
    fn add_to_log(&self, jvm: Option<u64>, message: &Message) -> Result<()> {
        let Some((folder, jvm)) = self.options.log.as_ref().zip(jvm) else { return Ok(()) };
        let ending = log_name_ending(jvm);
        let add = || -> std::io::Result<()> {
            for entry in std::fs::read_dir(folder)? {
                let entry = entry?;
                if entry.file_name().as_encoded_bytes().ends_with(ending.as_bytes()) {
                    return LogWriter::reopen(&entry.path())?.map_or(Ok(()), |mut log| log.write(message));
                }
            }
            Ok(())
        };
        add().with_context(|| format!("cannot add an outcome to its log in {}", folder.display()))
    }

    pub(crate) fn save_output(&self, name: &str, output: &[u8]) -> Result<()> {
        Ok(self.store.iter().try_for_each(|store| store.save_output(name, output))?)
    }

    /// For `--fresh`. A run that went wrong drops nothing, since it cannot tell which tests are gone.
    pub(crate) fn drop_unrecorded(&self, report: &mut Report, also_kept: &HashSet<&str>) -> Result<()> {
        let Some(store) = self.store.as_ref().filter(|_| self.fresh) else { return Ok(()) };
        let has_tests = if report.recorded.is_empty() { report.skipped > 0 } else { report.class_matched };
        if !has_tests || !report.is_whole() {
            return Ok(());
        }
        let listing = store.list()?;
        let mut dropped = store.remove_damaged(&listing)?;
        for name in listing.tests.iter().map(|test| test.header.name.as_str()) {
            if !(report.recorded.contains_key(name) || report.unprofiled.contains_key(name) || also_kept.contains(name))
            {
                store.remove_test(name)?;
                dropped += 1;
            }
        }
        report.dropped = Some(dropped);
        Ok(())
    }
}
