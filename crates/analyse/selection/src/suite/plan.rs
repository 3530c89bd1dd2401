//! What the user asks of a selection.

use crate::suite::{Clustering, SignatureSettings};
use crate::techniques::{Budget, Companions};
use std::num::NonZeroUsize;
use std::time::Duration;

/// The most memory for which test has which feature. Beyond it, features are sampled.
pub const MAX_PRESENCE_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub enum Technique {
    Coverage,
    SmallestCover { time_limit: Duration },
    Cluster { per_cluster: Option<NonZeroUsize> },
    Signature,
    Random,
    Blend,
}

pub struct SelectionPlan {
    pub technique: Technique,
    pub budget: Option<Budget>,
    /// Of the tool that will run the selection, if the budget is to hold for what it runs.
    pub companions: Option<Companions>,
    pub failures: Failures,
    /// Tests that count as covered, ascending.
    pub given: Vec<usize>,
    pub seed: u64,
    pub clustering: Clustering,
    pub signatures: SignatureSettings,
}

/// What a selection does with the tests that failed, timed out or crashed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Failures {
    /// They come first, as far as the budget goes.
    First,
    /// They come first, whatever the budget.
    KeepAll,
    /// They are tests like any other.
    Ignore,
}
