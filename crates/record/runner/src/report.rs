//! What a run did.

use difa_model::{Outcome, UntracedMethod};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// A shorter run is not worth tuning.
const LONG_RUN: Duration = Duration::from_secs(10);
const MOST_COSTLY_TESTS: usize = 5;

#[derive(Clone, Debug)]
pub struct Recorded {
    pub name: String,
    pub outcome: Outcome,
    pub incomplete: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ending {
    /// Every item was tried.
    #[default]
    ItemsDone,
    /// With the command's status.
    Exited(u8),
    /// With the signal's number.
    Interrupted(u8),
}

/// What the JVMs of one command have said.
#[derive(Default)]
pub(crate) struct JvmReports {
    pub jvms: usize,
    pub class_matched: bool,
    /// A whole JVM appears twice, the second time with its outcome.
    pub saved: Vec<Recorded>,
    pub costs: Vec<(String, Duration)>,
    pub already_stored: BTreeSet<String>,
    pub unprofiled: BTreeMap<String, String>,
    pub untraced: Vec<UntracedMethod>,
    pub unattributed: u64,
    pub archive_flags: Vec<String>,
    pub failures: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Report {
    pub ending: Ending,
    pub recorded: BTreeMap<String, Recorded>,
    /// How long each test took from its beginning until it was saved.
    pub(crate) costs: Vec<(String, Duration)>,
    /// Tests that `--resume` found in the store.
    pub skipped: usize,
    /// Tests that `--fresh` dropped, if it could tell which are gone.
    pub dropped: Option<usize>,
    /// Tests and items that got no profile, each with the reason.
    pub unprofiled: BTreeMap<String, String>,
    pub jvms: usize,
    /// JVMs that outlived the command.
    pub jvms_left_running: usize,
    /// A JVM died, or exited within a test, so others may not have run.
    pub(crate) has_lost_jvm: bool,
    pub class_matched: bool,
    /// Within a JVM, by a driver's mark, or as an item that was chosen.
    pub has_begun_test: bool,
    pub untraced: BTreeSet<UntracedMethod>,
    pub unattributed: u64,
    /// Of flags that JVMs were given and could not follow.
    pub flag_warnings: BTreeSet<String>,
    /// Failures of the agent's own.
    pub failures: BTreeSet<String>,
    /// What the first item that ran no traced class printed, which tends to say why.
    pub sample_output: Option<Vec<u8>>,
}

impl Report {
    /// The few tests, if any, that took most of a long run's time, dearest first; and their share of it.
    pub fn costly_tests(&self) -> Option<(Vec<(&String, Duration)>, f64)> {
        let total =
            Some(self.costs.iter().map(|(_, cost)| *cost).sum::<Duration>()).filter(|&total| total >= LONG_RUN)?;
        let mut dearest: Vec<_> = self.costs.iter().map(|(name, cost)| (name, *cost)).collect();
        dearest.sort_by_key(|&(_, cost)| std::cmp::Reverse(cost));
        let share = |count: usize| dearest[..count].iter().map(|(_, cost)| cost.div_duration_f64(total)).sum::<f64>();
        let count = (1..=MOST_COSTLY_TESTS.min(dearest.len() / 5)).find(|&count| share(count) > 0.5)?;
        Some((dearest[..count].to_vec(), share(count)))
    }

    /// Whether the command and its JVMs came to their ends unhindered, so that what they did not do they had not to.
    pub fn is_whole(&self) -> bool {
        !matches!(self.ending, Ending::Interrupted(_) | Ending::Exited(128..))
            && !self.has_lost_jvm
            && self.failures.is_empty()
    }

    pub(crate) fn add(&mut self, reports: JvmReports) {
        self.jvms += reports.jvms;
        self.costs.extend(reports.costs);
        self.class_matched |= reports.class_matched;
        self.untraced.extend(reports.untraced);
        self.unattributed += reports.unattributed;
        self.flag_warnings.extend(reports.archive_flags.iter().map(|flag| crate::launch::archive_flags::remedy(flag)));
        self.failures.extend(reports.failures);
        self.unprofiled.extend(reports.unprofiled);
        reports.saved.into_iter().for_each(|test| self.record(test));
    }

    pub(crate) fn record(&mut self, test: Recorded) {
        self.recorded.insert(test.name.clone(), test);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_costly_when_few_take_most_of_a_long_run() {
        let costly = |seconds: &[f64]| {
            let costs = seconds.iter().enumerate().map(|(at, &cost)| (at.to_string(), Duration::from_secs_f64(cost)));
            let report = Report { costs: costs.collect(), ..Report::default() };
            report.costly_tests().map(|(tests, _)| tests.iter().map(|(name, _)| name.as_str()).collect::<String>())
        };
        assert_eq!(costly(&[1.0, 6.0, 1.0, 1.0, 8.0, 1.0, 1.0, 1.0, 1.0, 1.0]), Some("41".into()));
        assert_eq!(costly(&[2.0; 30]), None);
        assert_eq!(costly(&[0.1, 0.1, 5.0, 0.1, 0.1]), None);
        assert_eq!(costly(&[60.0, 1.0]), None);
    }
}
