//! What a run did.

use difa_model::{Outcome, UntracedMethod};
use std::collections::{BTreeMap, BTreeSet};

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
    pub(crate) fn add(&mut self, reports: JvmReports) {
        self.jvms += reports.jvms;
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
