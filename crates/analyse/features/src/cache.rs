//! What a source keeps of each factored type's merge.

use crate::merged_pairs::MergedPairs;
use difa_model::{Profile, ProfileType};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Where a [`Source`](crate::Source) keeps merges. Nothing is lost with them, so no failure here is an error.
pub trait Cache: Sync {
    fn recording(&self, test: usize) -> Recording;

    fn load(&self, kind: ProfileType) -> Option<CachedMerge>;

    /// Whether a merge that took this long is worth its room.
    fn is_worth_keeping(&self, took: Duration) -> bool;

    fn save(&self, kind: ProfileType, merge: &CachedMerge);

    /// The names and the table of a recording that the saved merge counts, and that the source has lost since.
    fn earlier_profile(&self, kind: ProfileType, recording: &Recording) -> Option<Profile>;
}

/// One run of a test. No two tests of a source have the same name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Recording {
    pub name: String,
    pub recorded_at: Duration,
}

#[derive(Deserialize, Serialize)]
pub struct CachedMerge {
    pub(crate) recordings: Vec<Recording>,
    pub(crate) pairs: MergedPairs,
}

impl CachedMerge {
    /// Raise it when these fields, the width of a band, the keys of names or the weights of tests change.
    pub const LAYOUT: u128 = 2;
}
