//! How many of the passing tests have each feature of the failing ones.

use crate::locate::features::{Key, Keys};
use anyhow::Result;
use difa_model::{Detail, Profile, ProfileType, ProfileTypes, TestHeader};
use difa_store::Store;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Flows must be expanded to be compared, so only the passing tests most like the failing ones are read.
const FLOW_NEIGHBOURS: usize = 10;
const MAX_FLOW_VARIABLES: usize = 4000;

pub struct Spectrum {
    pub passing: usize,
    /// The pairs to read: `bbe` if every test has it, and `dup` if any passing test does.
    pub types: ProfileTypes,
    counts: FxHashMap<Key, AtomicU32>,
    /// The flows of the nearest passing tests, if any has `ifp`.
    pub flows: Option<FxHashSet<Key>>,
    /// Whether every test has its blocks, and not only its methods.
    pub has_blocks: bool,
}

impl Spectrum {
    pub fn of(store: &Store, failing: &[&TestHeader], passing: &[&TestHeader], reads_pairs: bool) -> Result<Self> {
        let all = || failing.iter().chain(passing);
        let has = |kind| move |header: &&TestHeader| reads_pairs && header.types.contains(kind);
        let usable = [
            all().all(has(ProfileType::Bbe)).then_some(ProfileType::Bbe),
            passing.iter().any(has(ProfileType::Dup)).then_some(ProfileType::Dup),
        ];
        let types = usable.into_iter().flatten().fold(ProfileTypes::NONE, |types, kind| types.union(kind.into()));
        let mut counts = FxHashMap::default();
        let mut wants_flows = false;
        for header in failing {
            let profile = store.listed_profile(header, types.intersection(header.types))?;
            counts.extend(Keys::of(&profile).all().map(|key| (key, AtomicU32::new(0))));
            wants_flows |= reads_pairs && header.types.contains(ProfileType::Ifp) && can_compare_flows(&profile);
        }
        let count = |header: &&TestHeader| {
            let profile = store.listed_profile(header, types.intersection(header.types))?;
            let (mut own, mut shared) = (0, 0);
            for key in Keys::of(&profile).all() {
                own += 1;
                shared += counts.get(&key).map(|count| count.fetch_add(1, Relaxed)).map_or(0, |_| 1);
            }
            let is_usable = wants_flows && header.types.contains(ProfileType::Ifp) && can_compare_flows(&profile);
            Ok(is_usable.then(|| shared as f64 / (own + counts.len() - shared).max(1) as f64))
        };
        let likeness: Vec<_> = passing.par_iter().map(count).collect::<Result<_>>()?;
        let mut nearest: Vec<_> =
            likeness.into_iter().zip(passing).filter_map(|(it, test)| Some((it?, *test))).collect();
        nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut flows = None::<FxHashSet<Key>>;
        for (_, header) in nearest.into_iter().take(FLOW_NEIGHBOURS) {
            let (profile, flows) =
                (store.listed_profile(header, ProfileType::Ifp.into())?, flows.get_or_insert_default());
            Keys::of(&profile).for_each_flow(|_, key| flows.extend([key]));
        }
        let has_blocks = all().all(|header| has_blocks(header.types));
        Ok(Self { passing: passing.len(), types, counts, flows, has_blocks })
    }

    pub fn count(&self, key: Key) -> u32 {
        self.counts.get(&key).map_or(0, |count| count.load(Relaxed))
    }
}

/// A profile names the blocks that ran whenever the probes report paths, even without `bb`.
pub fn has_blocks(types: ProfileTypes) -> bool {
    Detail::needed_for(types) > Detail::Calls
}

pub fn can_compare_flows(profile: &Profile) -> bool {
    profile.names.variables.len() <= MAX_FLOW_VARIABLES
}
