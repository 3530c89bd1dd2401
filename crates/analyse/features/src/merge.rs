//! Finds the features with equal fingerprints, across types. The first of each kind stands for the rest.

use crate::columns::Columns;
use crate::dictionary::{NONE, Numbers, ensure_numbers_for};
use crate::features::{Features, KEPT_ROWS_BYTES, SUMS_BYTES, TypeCount};
use crate::index::Index;
use crate::kept_rows::KeptRows;
use crate::{Source, update};
use anyhow::Result;
use az::StrictAs;
use difa_model::{ProfileType, ProfileTypes};

impl<'a> Features<'a> {
    /// Merges the features of `types`, across types too. Features that name test code are left out.
    pub fn merge(source: &'a dyn Source, types: ProfileTypes) -> Result<Self> {
        merge(source, types, SUMS_BYTES, KEPT_ROWS_BYTES)
    }
}

pub fn merge(source: &dyn Source, types: ProfileTypes, sums_bytes: u64, rows_bytes: u64) -> Result<Features<'_>> {
    let (mut index, plain_features) = Index::build(source, types)?;
    let mut merged = Merged::default();
    let mut features = [0; ProfileType::ALL.len()];
    let mut plain_columns = vec![NONE; plain_features.len()];
    for feature in plain_features {
        features[feature.kind as usize] += 1;
        plain_columns[feature.number as usize] =
            merged.add(feature.fingerprint.key(), feature.kind, true).unwrap_or(NONE);
    }
    index.set_plain_columns(plain_columns, merged.types.len());
    let mut columns = Columns::of_plain(merged.types.len(), |_| true);
    for (at, elements) in index.factored.iter().enumerate() {
        let pairs = update::merged_pairs(&index, elements, sums_bytes)?;
        ensure_numbers_for(merged.types.len() + pairs.fingerprints.len())?;
        features[elements.kind as usize] = pairs.features;
        let may_recur = at + 1 < index.factored.len();
        let mut column = |class: u32| merged.add(pairs.fingerprints[class as usize], elements.kind, may_recur);
        columns.push_factored(pairs.firsts.into_iter().map(|band| band.subset(&mut column)).collect());
    }
    let count = |kind| {
        let unique = merged.types.iter().filter(|types| types.contains(kind)).count() as u64;
        TypeCount { kind, features: features[kind as usize], unique }
    };
    let (counts, kept_rows) = (types.iter().map(count).collect(), KeptRows::new(source.test_count(), rows_bytes));
    Ok(Features { index, columns, counts, types: merged.types, kept_rows })
}

#[derive(Default)]
struct Merged {
    /// The columns of the fingerprints that may recur, which come before all others.
    columns: Numbers,
    /// By column.
    types: Vec<ProfileTypes>,
}

impl Merged {
    /// Returns the feature's column, if it is the first with its fingerprint.
    fn add(&mut self, fingerprint: u128, kind: ProfileType, may_recur: bool) -> Option<u32> {
        let next = self.types.len().strict_as();
        let column = if may_recur {
            self.columns.get_or_add(fingerprint)
        } else {
            self.columns.get(fingerprint).unwrap_or(next)
        };
        match self.types.get_mut(column as usize) {
            Some(types) => *types = types.union(kind.into()),
            None => self.types.push(kind.into()),
        }
        (column == next).then_some(column)
    }
}
