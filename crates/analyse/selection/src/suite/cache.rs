//! Merges are kept in the store, a file for each type.

use crate::suite::Suite;
use difa_features::{Cache, CachedMerge, Recording};
use difa_model::{Profile, ProfileType};
use std::time::Duration;

/// A quicker merge is not worth its room in the store.
const SLOW_MERGE: Duration = Duration::from_secs(1);

impl Cache for Suite {
    fn recording(&self, test: usize) -> Recording {
        let header = &self.tests[test].header;
        Recording { name: header.name.clone(), recorded_at: header.recorded_at }
    }

    fn load(&self, kind: ProfileType) -> Option<CachedMerge> {
        self.store.cached(kind.name(), CachedMerge::LAYOUT)
    }

    fn is_worth_keeping(&self, took: Duration) -> bool {
        took >= SLOW_MERGE
    }

    fn save(&self, kind: ProfileType, merge: &CachedMerge) {
        self.store.save_in_cache(kind.name(), CachedMerge::LAYOUT, merge);
    }

    fn earlier_profile(&self, kind: ProfileType, recording: &Recording) -> Option<Profile> {
        self.store.profile_when_cached(kind.name(), &recording.name, recording.recorded_at, kind.into())
    }
}
