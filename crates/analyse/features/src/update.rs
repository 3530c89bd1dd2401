//! Brings a factored type's cached merge up to date.
//!
//! Fingerprints are sums over the tests. So an update takes away the tables that are gone, adds those that are new, and
//! reads no other.

use crate::cache::{Cache, CachedMerge, Recording};
use crate::dictionary::NONE;
use crate::elements::{Elements, TestElements};
use crate::fingerprint::Fingerprint;
use crate::index::Index;
use crate::keys::{Key, Keys};
use crate::merged_pairs::MergedPairs;
use crate::pairs::term;
use crate::sums::Term;
use anyhow::{Context, Result};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::time::Instant;

pub fn merged_pairs(index: &Index, elements: &Elements, sums_bytes: u64) -> Result<MergedPairs> {
    let Some(cache) = index.source.cache() else { return MergedPairs::of_all_tests(index, elements, sums_bytes) };
    let recordings: Vec<_> = (0..index.source.test_count()).map(|test| cache.recording(test)).collect();
    let cached = match cache.load(elements.kind) {
        Some(cached) if cached.recordings == recordings && cached.pairs.elements == elements.keys => {
            return Ok(cached.pairs);
        }
        cached => cached,
    };
    let (was_cached, start) = (cached.is_some(), Instant::now());
    let pairs = match cached.and_then(|cached| update(index, elements, cache, &cached, &recordings, sums_bytes)) {
        Some(pairs) => pairs,
        None => MergedPairs::of_all_tests(index, elements, sums_bytes)?,
    };
    let merge = CachedMerge { recordings, pairs };
    if was_cached || cache.is_worth_keeping(start.elapsed()) {
        cache.save(elements.kind, &merge);
    }
    Ok(merge.pairs)
}

/// `None` if that is hardly less work than a merge of all tests, or a table cannot be read.
fn update(
    index: &Index,
    elements: &Elements,
    cache: &dyn Cache,
    cached: &CachedMerge,
    recordings: &[Recording],
    sums_bytes: u64,
) -> Option<MergedPairs> {
    let (before, now) = (FxHashSet::from_iter(&cached.recordings), FxHashSet::from_iter(recordings));
    let gone: Vec<_> = cached.recordings.iter().filter(|recording| !now.contains(recording)).collect();
    let added: Vec<_> = (0..recordings.len()).filter(|&test| !before.contains(&recordings[test])).collect();
    if 3 * (gone.len() + added.len()) > 2 * recordings.len() {
        return None;
    }
    // An element that no test has any more has no number, which drops its pairs from both sides of the subtraction.
    let numbers: FxHashMap<_, _> = elements.keys.iter().zip(0..).collect();
    let number = |key: &Key| numbers.get(key).copied().unwrap_or(NONE);
    let kind = elements.kind;
    let elements_of = |recording: &&Recording| {
        let keys = Keys::of(&cache.earlier_profile(kind, recording)?.names).elements(kind);
        let own = keys.iter().map(|key| key.as_ref().map_or(NONE, number));
        Some(TestElements::new(kind, own.collect(), numbers.len()))
    };
    let gone_elements: Vec<_> = gone.par_iter().map(elements_of).collect::<Option<_>>()?;
    let taken_away = gone.iter().zip(&gone_elements).map(|(&recording, elements)| Term {
        elements,
        weight: Fingerprint::ZERO - Fingerprint::of_test_named(&recording.name),
        read: Box::new(move || Ok(cache.earlier_profile(kind, recording).context("it is gone")?.take_sets(kind))),
    });
    let terms: Vec<_> = taken_away.chain(added.iter().map(|&test| term(index, elements, test))).collect();
    let renumbered: Vec<_> = cached.pairs.elements.iter().map(number).collect();
    cached.pairs.updated(index, elements, &renumbered, &terms, sums_bytes).ok()
}
