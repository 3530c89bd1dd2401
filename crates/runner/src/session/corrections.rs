//! The changes that `run` itself makes to the store. None of them takes away a test's rows, except `--fresh`.

use crate::report::{JvmReports, Recorded, Report};
use crate::session::plan::Plan;
use crate::supervise::jvms::Jvm;
use anyhow::Result;
use difa_model::{Outcome, Profile, TestHeader};
use std::collections::HashSet;
use std::time::Duration;

pub const DIED: &str = "its JVM died before it could save the profile";
const ENDED_BUT_UNSAVED: &str = "it had ended, but its JVM died before saving it, so the store has what it had";

impl Plan {
    /// Changes a test that the agent saved.
    pub(crate) fn correct(&self, test: &mut Recorded, outcome: Outcome, incomplete: Option<&str>) -> Result<()> {
        if test.outcome == outcome && incomplete.is_none() {
            return Ok(());
        }
        test.outcome = outcome;
        test.incomplete = incomplete.map(str::to_owned).or(test.incomplete.take());
        let Some(store) = &self.store else { return Ok(()) };
        Ok(store.update_header(&test.name, |header| {
            (header.outcome, header.incomplete) = (outcome, test.incomplete.clone())
        })?)
    }

    /// Saves a test that ran no traced class.
    pub(crate) fn save_empty(&self, test: &Recorded, duration: Duration) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        let header = TestHeader::new(&test.name, self.options.profile);
        let header = TestHeader { outcome: test.outcome, incomplete: test.incomplete.clone(), duration, ..header };
        Ok(store.save_test(&header, &Profile::default())?)
    }

    /// Saves the outcome of a test that was running when its JVM died.
    pub(crate) fn save_death(&self, name: String, outcome: Outcome, duration: Duration) -> Result<Recorded> {
        let mut incomplete = Some(DIED.to_owned());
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
                    reports.saved.push(self.save_death(test.name, outcome, test.began.elapsed())?);
                }
                (_, None) => {}
            }
        }
        Ok(())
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
