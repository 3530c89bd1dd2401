use crate::notices::Heard;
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

/// What a run did.
#[derive(Debug, Default)]
pub struct Report {
    pub ending: Ending,
    pub recorded: BTreeMap<String, Recorded>,
    /// Tests that `--resume` found in the store.
    pub skipped: usize,
    /// Tests that `--fresh` dropped.
    pub dropped: usize,
    /// Items that have no profile, each with the reason.
    pub unprofiled: BTreeMap<String, String>,
    pub jvms: usize,
    /// JVMs that outlived the command.
    pub jvms_left_running: usize,
    pub class_matched: bool,
    pub untraced: BTreeSet<UntracedMethod>,
    pub unattributed: u64,
    /// Failures of the agent's own.
    pub failures: BTreeSet<String>,
    /// What the first item that ran no traced class printed, which tends to say why.
    pub sample_output: Option<Vec<u8>>,
}

impl Report {
    pub(crate) fn add(&mut self, heard: Heard) {
        self.jvms += heard.jvms;
        self.class_matched |= heard.class_matched;
        self.untraced.extend(heard.untraced);
        self.unattributed += heard.unattributed;
        self.failures.extend(heard.failures);
        heard.saved.into_iter().for_each(|test| self.record(test));
    }

    pub(crate) fn record(&mut self, test: Recorded) {
        self.recorded.insert(test.name.clone(), test);
    }
}
