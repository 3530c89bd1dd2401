use super::{all_types, columns_of, generate, reference};
use crate::{Features, MergedPairs, Source};
use anyhow::Result;
use difa_model::{Factored, Profile, ProfileType, ProfileTypes};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

struct Remembering {
    suite: Vec<Profile>,
    kept: Mutex<Vec<u8>>,
    tables_read: AtomicUsize,
}

impl Source for Remembering {
    fn test_count(&self) -> usize {
        self.suite.len()
    }

    fn profile(&self, test: usize, types: ProfileTypes) -> Result<Profile> {
        self.suite.profile(test, types)
    }

    fn factored(&self, test: usize, kind: ProfileType) -> Result<Factored> {
        self.tables_read.fetch_add(1, Relaxed);
        self.suite.factored(test, kind)
    }

    fn cached_merge(&self, _: ProfileTypes) -> Option<MergedPairs> {
        postcard::from_bytes(&self.kept.lock().unwrap()).ok()
    }

    fn cache_merge(&self, _: ProfileTypes, pairs: &MergedPairs, _: Duration) {
        *self.kept.lock().unwrap() = postcard::to_stdvec(pairs).unwrap();
    }
}

/// Returns whether merging read any table of pairs.
fn merges_rightly(source: &Remembering) -> bool {
    source.tables_read.store(0, Relaxed);
    let features = Features::merge(source, all_types()).unwrap();
    let has_read = source.tables_read.load(Relaxed) > 0;
    let (merged, counts) = reference(&source.suite, all_types());
    assert_eq!(features.counts(), counts);
    assert!(columns_of(&features.matrix(u64::MAX).unwrap()) == merged);
    has_read
}

#[test]
fn a_remembered_merge_spares_the_tables_unless_they_are_numbered_otherwise() {
    let mut source = Remembering { suite: generate::suite(1, 20, 1500), kept: Mutex::default(), tables_read: 0.into() };
    assert!(merges_rightly(&source));
    assert!(!merges_rightly(&source));
    source.suite = generate::suite(2, 20, 1500);
    assert!(merges_rightly(&source));
}
