//! Finds the features with equal fingerprints. The first of each kind stands for the rest.

use crate::columns::{BandColumns, Columns};
use crate::dictionary::NONE;
use crate::fingerprint::Fingerprint;
use crate::index::Index;
use crate::{Features, Source, TypeCount, sums};
use anyhow::Result;
use difa_model::{ProfileType, ProfileTypes};
use rustc_hash::FxHashMap;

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
    for elements in &index.factored {
        let (kind, mut recent, mut bands) = (elements.kind, vec![Fingerprint::ZERO; RECENT], Vec::new());
        sums::for_each_band(source, elements, sums_bytes, |sums| {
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
        columns.push_factored(bands);
    }
    let count = |kind| {
        let unique = merged.types.iter().filter(|types| types.contains(kind)).count() as u64;
        TypeCount { kind, features: features[kind as usize], unique }
    };
    Ok(Features { index, columns, counts: types.iter().map(count).collect(), types: merged.types })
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
