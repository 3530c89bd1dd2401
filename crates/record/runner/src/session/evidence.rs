//! After a command: sees to it that the store takes for evidence only what shows that the build passes.

use crate::report::{Ending, Recorded, Report};
use crate::session::plan::Plan;
use anyhow::Result;
use std::collections::BTreeSet;

const FAILED_ONCE: &str = "it ran more than once, and failed one of those times";

impl Plan {
    /// `saved` has every run of a test, of which the store has the last. `jvms` are those that ran tests.
    pub(crate) fn weigh_evidence(&self, report: &Report, saved: &[Recorded], jvms: &[u64]) -> Result<()> {
        let Some(store) = self.store.as_ref().filter(|_| report.has_begun_test) else { return Ok(()) };
        let failed: BTreeSet<_> =
            saved.iter().filter(|test| test.outcome.is_failure()).map(|test| &test.name).collect();
        for name in failed.iter().filter(|name| !report.recorded[**name].outcome.is_failure()) {
            store.update_header(name, |header| header.doubt = Some(FAILED_ONCE.into()))?;
        }
        // Whatever failed the build, such as a listener or a check of the tests' reports, must get to fail the next too.
        let is_unexplained = report.ending != Ending::Exited(0) && failed.is_empty();
        if is_unexplained || !report.failures.is_empty() {
            jvms.iter().try_for_each(|&jvm| store.unseal(jvm))?;
        }
        if report.is_whole() && store.test_count()? == report.recorded.len() {
            store.remove_divergences(|_| true)?;
        }
        Ok(())
    }
}
