//! The store's tests, as they were when the run began.

use difa_model::{ProfileTypes, TestHeader};
use difa_project::Bundles;
use std::collections::BTreeMap;
use std::time::Duration;

pub struct Known {
    pub headers: Vec<TestHeader>,
    /// By name: the position in `headers`.
    pub positions: BTreeMap<String, usize>,
    pub bundles: Bundles,
    /// What a test that has never run is expected to take.
    typical: Duration,
}

impl Known {
    pub fn new(headers: Vec<TestHeader>) -> Self {
        let positions = headers.iter().enumerate().map(|(at, header)| (header.name.clone(), at)).collect();
        let bundles = Bundles::inside_jvm(&headers.iter().collect::<Vec<_>>());
        let mut durations: Vec<_> = headers.iter().map(|header| header.duration).collect();
        durations.sort_unstable();
        let typical = durations.get(durations.len() / 2).copied().unwrap_or_default();
        Self { headers, positions, bundles, typical }
    }

    pub fn get(&self, name: &str) -> Option<&TestHeader> {
        self.positions.get(name).map(|&at| &self.headers[at])
    }

    pub fn has_failed(&self, name: &str) -> bool {
        self.get(name).is_some_and(|header| header.outcome.is_failure())
    }

    pub fn duration(&self, name: &str) -> Duration {
        self.get(name).map_or(self.typical, |header| header.duration)
    }

    /// The test, and all that run if it does.
    pub fn bundle(&self, name: &str) -> Vec<String> {
        let Some(&test) = self.positions.get(name) else { return vec![name.to_owned()] };
        let bundles = self.bundles.with_needs(self.bundles.bundle_of[test]);
        let members = bundles.into_iter().flat_map(|bundle| &self.bundles.members[bundle]);
        members.map(|&member| self.headers[member].name.clone()).collect()
    }
}

/// The types that keep a store as it is. `None` for one that holds no recorded test.
pub fn types_of(tests: &[TestHeader]) -> Option<ProfileTypes> {
    let all = tests.iter().fold(ProfileTypes::NONE, |all, test| all.union(test.types));
    Some(all.intersection(ProfileTypes::collectable())).filter(|types| !types.is_empty())
}
