//! What the frameworks have come to so far, and what was decided of it.

use difa_protocol::Candidate;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

#[derive(Default)]
pub struct Events {
    pub tests: BTreeMap<String, Decision>,
    /// The tests that have begun, in order.
    pub begun: Vec<String>,
    /// The methods that were let run to make their invocations.
    pub entered: BTreeSet<String>,
    /// Each with its module.
    pub wholly_met: Vec<(Option<String>, Candidate)>,
    /// The tests that the build no longer has, or has disabled.
    pub gone: BTreeSet<String>,
    /// By test: what made it due.
    pub causes: HashMap<String, String>,
    pub folders_with_skips: BTreeSet<PathBuf>,
    pub warnings: BTreeSet<String>,
}

/// A later one replaces an earlier, as a test may come in several suites.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    /// Wanted, but its framework has not asked to begin it.
    Ranked,
    Unwanted,
    OverBudget,
    Admitted,
    /// It began without our leave.
    Unasked,
}

impl Decision {
    pub fn is_skip(self) -> bool {
        matches!(self, Self::Unwanted | Self::OverBudget)
    }

    pub fn note_in(self, tests: &mut BTreeMap<String, Self>, test: &str) {
        let noted = tests.entry(test.to_owned()).or_insert(self);
        *noted = self.max(*noted);
    }
}
