use super::{all_types, columns_of, generate, reference};
use crate::{Cache, CachedMerge, Features, Recording, Source, merge};
use anyhow::Result;
use difa_model::{Factored, Profile, ProfileType, ProfileTypes};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

#[derive(Default)]
struct Remembering {
    tests: Vec<(Recording, Profile)>,
    earlier: Vec<(Recording, Profile)>,
    kept: Mutex<BTreeMap<ProfileType, Vec<u8>>>,
    tables_read: Mutex<BTreeSet<usize>>,
}

impl Source for Remembering {
    fn test_count(&self) -> usize {
        self.tests.len()
    }

    fn profile(&self, test: usize, _: ProfileTypes) -> Result<Profile> {
        Ok(self.tests[test].1.clone())
    }

    fn factored(&self, test: usize, kind: ProfileType) -> Result<Factored> {
        self.tables_read.lock().unwrap().insert(test);
        Ok(self.tests[test].1.sets(kind).clone())
    }

    fn cache(&self) -> Option<&dyn Cache> {
        Some(self)
    }
}

impl Cache for Remembering {
    fn recording(&self, test: usize) -> Recording {
        self.tests[test].0.clone()
    }

    fn load(&self, kind: ProfileType) -> Option<CachedMerge> {
        postcard::from_bytes(self.kept.lock().unwrap().get(&kind)?).ok()
    }

    fn is_worth_keeping(&self, _: Duration) -> bool {
        true
    }

    fn save(&self, kind: ProfileType, merge: &CachedMerge) {
        self.kept.lock().unwrap().insert(kind, postcard::to_stdvec(merge).unwrap());
    }

    fn earlier_profile(&self, _: ProfileType, recording: &Recording) -> Option<Profile> {
        self.earlier.iter().find(|earlier| earlier.0 == *recording).map(|earlier| earlier.1.clone())
    }
}

impl Remembering {
    fn of(suite: Vec<Profile>) -> Self {
        let recording = |test: usize| Recording { name: test.to_string(), recorded_at: Duration::ZERO };
        Self { tests: (0..).map(recording).zip(suite).collect(), ..Self::default() }
    }

    fn record_again(&mut self, test: usize, profile: Profile) {
        let Recording { name, recorded_at } = self.recording(test);
        let recording = Recording { name, recorded_at: recorded_at + Duration::from_secs(1) };
        self.earlier.push(std::mem::replace(&mut self.tests[test], (recording, profile)));
    }

    /// Returns the tests whose tables merging read, less the few that it always reads to order the elements.
    fn merges_rightly(&self, types: ProfileTypes, sums_bytes: u64) -> Vec<usize> {
        self.tables_read.lock().unwrap().clear();
        let features = merge::merge(self, types, sums_bytes, 0).unwrap();
        let read = self.tables_read.lock().unwrap().iter().copied().filter(|test| test % 2 == 1).collect();
        let suite: Vec<_> = self.tests.iter().map(|test| test.1.clone()).collect();
        let ((merged, counts), matrix) = (reference(&suite, types), features.matrix(u64::MAX).unwrap());
        assert_eq!(features.counts(), counts);
        assert!(columns_of(&matrix) == merged);
        assert!(matrix == Features::merge(&suite, types).unwrap().matrix(u64::MAX).unwrap());
        read
    }
}

fn not_empty(seed: u64, universe: u16) -> Profile {
    generate::suite(seed, 5, universe).into_iter().find(|profile| *profile != Profile::default()).unwrap()
}

#[test]
fn a_cached_type_serves_any_choice_of_types() {
    let source = Remembering::of(generate::suite(1, 20, 600));
    assert!(source.merges_rightly(all_types(), u64::MAX).len() > 5);
    for types in [all_types(), ProfileType::Slicep.into(), ProfileTypes::BASIC.union(ProfileType::Ifp.into())] {
        assert_eq!(source.merges_rightly(types, u64::MAX), []);
    }
}

#[test]
fn an_update_reads_only_the_tests_that_changed() {
    for sums_bytes in [1, u64::MAX] {
        let mut source = Remembering::of(generate::suite(1, 20, 1100));
        let types = ProfileTypes::from(ProfileType::Slicep).union(ProfileType::Bb.into());
        source.merges_rightly(types, sums_bytes);
        // It brings elements that no other test has, and takes them away again.
        for universe in [1700, 30] {
            source.record_again(7, not_empty(2, universe));
            assert_eq!(source.merges_rightly(types, sums_bytes), [7]);
        }
        let dropped = source.tests.remove(3);
        source.earlier.push(dropped);
        source.tests.push((Recording { name: "added".into(), recorded_at: Duration::ZERO }, not_empty(3, 900)));
        assert_eq!(source.merges_rightly(types, sums_bytes), [19]);

        source.record_again(5, not_empty(4, 900));
        source.earlier.clear();
        assert!(source.merges_rightly(types, sums_bytes).len() > 5, "without the earlier table, all are read");
    }
}
