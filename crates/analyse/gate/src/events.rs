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
    /// A failure has stopped the run.
    pub is_stopped: bool,
    /// Tests that are not known by name were left out for that.
    pub has_cut_unknown: bool,
    pub warnings: BTreeSet<String>,
}

/// A later one replaces an earlier, as a test may come in several suites.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    /// Wanted, but its framework has not asked to begin it.
    Ranked,
    Unwanted,
    OverBudget,
    InOtherShard,
    AfterFailure,
    Admitted,
    /// It began without our leave.
    Unasked,
}

impl Events {
    /// For an audit, which has skipped nothing: not even the tests that it `would_skip`.
    pub fn forget_skips(&mut self, would_skip: &[String]) {
        self.tests.values_mut().filter(|decision| decision.is_skip()).for_each(|decision| *decision = Decision::Ranked);
        self.tests.extend(would_skip.iter().map(|test| (test.clone(), Decision::Unasked)));
    }
}

impl Decision {
    pub fn is_skip(self) -> bool {
        self == Self::Unwanted || self.is_put_off()
    }

    /// Whether the test is wanted, and yet is not to run here and now.
    pub fn is_put_off(self) -> bool {
        matches!(self, Self::OverBudget | Self::InOtherShard | Self::AfterFailure)
    }

    /// `is_gate` is as in the run's context.
    pub fn why_skipped(self, is_gate: bool) -> Option<&'static str> {
        match self {
            Self::Unwanted if is_gate => Some("nothing that it depends on has changed"),
            Self::Unwanted => Some("it is not in the list"),
            Self::OverBudget => Some("it did not fit the budget"),
            Self::InOtherShard => Some("it belongs to another shard"),
            Self::AfterFailure => Some("an earlier test failed"),
            Self::Ranked | Self::Admitted | Self::Unasked => None,
        }
    }

    pub fn note_in(self, tests: &mut BTreeMap<String, Self>, test: &str) {
        let noted = tests.entry(test.to_owned()).or_insert(self);
        *noted = self.max(*noted);
    }
}
