//! Finds the features with equal fingerprints. The first of each kind stands for the rest.

use crate::columns::{BandColumns, Columns};
use crate::dictionary::NONE;
use crate::fingerprint::Fingerprint;
use crate::index::Index;
use crate::{Features, Source, TypeCount, sums};
use anyhow::Result;
use difa_model::{ProfileType, ProfileTypes};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::time::Instant;
use xxhash_rust::xxh3::Xxh3;

/// Raise it when the fields of [`MergedPairs`], the width of a band or the order of merged features change.
const LAYOUT_VERSION: u64 = 1;
/// A table that grows holds its old and new memory at once, so there are many small ones.
const SHARDS: usize = 64;
/// Fingerprints recur among nearby pairs, and this many stay in the processor's cache.
const RECENT: usize = 1 << 15;

pub fn merge(source: &dyn Source, types: ProfileTypes, sums_bytes: u64) -> Result<Features<'_>> {
    let (mut index, plain_features) = Index::build(source, types)?;
    let mut merged = Merged { shards: vec![FxHashMap::default(); SHARDS], types: Vec::new() };
    let mut features = [0; ProfileType::ALL.len()];
    let mut plain_columns = vec![NONE; plain_features.len()];
    for feature in plain_features {
        features[feature.kind as usize] += 1;
        if merged.is_new(feature.fingerprint, feature.kind) {
            plain_columns[feature.number as usize] = merged.types.len() as u32 - 1;
        }
    }
    index.set_plain_columns(plain_columns, merged.types.len());
    let mut columns = Columns::of_plain(merged.types.len(), |_| true);
    let pairs = match source.cached_merge(types).filter(|pairs| pairs.numbering == numbering(&index)) {
        Some(pairs) => pairs,
        None => {
            let start = Instant::now();
            let pairs = merge_pairs(&index, merged, features, sums_bytes)?;
            if !index.factored.is_empty() {
                source.cache_merge(types, &pairs, start.elapsed());
            }
            pairs
        }
    };
    let count = |kind| {
        let unique = pairs.types.iter().filter(|types| types.contains(kind)).count() as u64;
        TypeCount { kind, features: pairs.features[kind as usize], unique }
    };
    let counts = types.iter().map(count).collect();
    pairs.bands.into_iter().for_each(|bands| columns.push_factored(bands));
    Ok(Features { index, columns, counts, types: pairs.types })
}

/// The outcome of merging `ifp` and `slicep` into the plain features, which is nearly all of the work.
#[derive(Deserialize, Serialize)]
pub struct MergedPairs {
    numbering: u128,
    /// As [`Index::factored`].
    bands: Vec<Vec<BandColumns>>,
    /// By merged feature.
    types: Vec<ProfileTypes>,
    features: FeatureCounts,
}

/// By profile type.
type FeatureCounts = [u64; ProfileType::ALL.len()];

fn merge_pairs(index: &Index, mut merged: Merged, mut features: FeatureCounts, sums_bytes: u64) -> Result<MergedPairs> {
    let mut bands_by_type = Vec::new();
    for elements in &index.factored {
        let (kind, mut recent, mut bands) = (elements.kind, vec![Fingerprint::ZERO; RECENT], Vec::new());
        sums::for_each_band(index.source, elements, sums_bytes, |sums| {
            let mut band = BandColumns::default();
            sums.for_each_pair(|row, element, fingerprint| {
                features[kind as usize] += 1;
                let slot = &mut recent[(fingerprint.0[0] >> 32) as usize % RECENT];
                if std::mem::replace(slot, fingerprint) != fingerprint && merged.is_new(fingerprint, kind) {
                    band.push(row, element, merged.types.len() as u32 - 1);
                }
            });
            bands.push(band);
        })?;
        bands_by_type.push(bands);
    }
    Ok(MergedPairs { numbering: numbering(index), bands: bands_by_type, types: merged.types, features })
}

/// A digest of what the bands' numbers mean, so that those of a release that numbers otherwise are never used.
fn numbering(index: &Index) -> u128 {
    let mut digest = Xxh3::with_seed(LAYOUT_VERSION);
    let numbers = index.factored.iter().flat_map(|elements| &elements.numbers);
    numbers.for_each(|numbers| digest.update(bytemuck::cast_slice(numbers)));
    digest.digest128()
}

struct Merged {
    /// Keys are in small pieces, which need no padding.
    shards: Vec<FxHashMap<[u32; 4], u32>>,
    types: Vec<ProfileTypes>,
}

impl Merged {
    fn is_new(&mut self, fingerprint: Fingerprint, kind: ProfileType) -> bool {
        let next = self.types.len() as u32;
        let shard = &mut self.shards[(fingerprint.0[1] >> 32) as usize % SHARDS];
        let column = *shard.entry(bytemuck::cast(fingerprint.0)).or_insert(next);
        match self.types.get_mut(column as usize) {
            Some(types) => *types = types.union(kind.into()),
            None => self.types.push(kind.into()),
        }
        column == next
    }
}
