//! Unmerged features with the methods that they lie in, for a technique that weighs features by the code.

use crate::Features;
use crate::bits::Row;
use crate::dictionary::{Dictionary, NONE};
use crate::fingerprint::Fingerprint;
use crate::keys::{Key, Keys, type_of};
use anyhow::Result;
use az::StrictAs;
use difa_model::ProfileType;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::AddAssign;

/// Which tests have which features. Features that the same tests have share a column.
pub struct FeaturesByMethod {
    /// In an order that depends only on their names.
    pub features: Vec<LocatedFeature>,
    /// By column: how many tests have it.
    pub frequencies: Vec<u32>,
    /// By test: see [`is_blank`](crate::is_blank).
    pub blanks: Vec<bool>,
    pub is_sample: bool,
    rows: Vec<Row>,
}

#[derive(Clone, Copy)]
pub struct LocatedFeature {
    pub kind: ProfileType,
    /// Numbers the method of its `to`. A feature whose method is not known has a number of its own.
    pub method: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Default)]
struct Seen {
    tests: u32,
    pattern: Fingerprint,
    method: Key,
}

impl AddAssign for Seen {
    fn add_assign(&mut self, other: Self) {
        self.tests += other.tests;
        self.pattern += other.pattern;
        self.method = self.method.max(other.method);
    }
}

impl Features<'_> {
    /// Of the types other than `ifp` and `slicep`. If there are none, it has the columns of [`Self::presence`].
    pub fn sightings(&self, max_bytes: u64) -> Result<FeaturesByMethod> {
        let (source, types) = (self.index.source, self.index.plain_types);
        if types.is_empty() {
            return self.sightings_of_pairs(max_bytes);
        }
        let dictionary = Dictionary::default();
        let mut rows = self.index.map_tests("Weighing features", &self.tests(), |test| {
            let profile = source.profile(test, types)?;
            let (keys, pattern) = (Keys::of(&profile.names), Fingerprint::of_test(test));
            let mut seen = Vec::new();
            for kind in types.iter() {
                let features = keys.features_with_methods(&profile, kind).into_iter();
                seen.extend(features.map(|(key, method)| (key, Seen { tests: 1, pattern, method })));
            }
            let row = dictionary.add(&seen)?;
            let width = row.iter().max().map_or(0, |&last| last as usize + 1);
            Ok(Row::of_list(row, width))
        })?;
        let (numbers, seen) = dictionary.finish();
        let mut by_name: Vec<_> = numbers.keys.into_iter().zip(0usize..).collect();
        by_name.par_sort_unstable();

        let (mut methods, mut columns) = (FxHashMap::default(), FxHashMap::default());
        let (mut features, mut frequencies, mut first_of_column) = (Vec::new(), Vec::new(), vec![NONE; by_name.len()]);
        for (key, number) in by_name {
            let (Seen { tests, pattern, method }, next_method) = (seen[number], methods.len().strict_as());
            let column = *columns.entry(pattern).or_insert_with(|| {
                first_of_column[number] = frequencies.len().strict_as();
                frequencies.push(tests);
                first_of_column[number]
            });
            features.push(LocatedFeature {
                kind: type_of(key),
                method: *methods.entry(method).or_insert(next_method),
                column,
            });
        }
        rows.par_iter_mut().for_each(|row| {
            *row = std::mem::take(row).renumber(&first_of_column, frequencies.len());
            if let Row::List(columns) = row {
                columns.sort_unstable();
            }
        });
        Ok(FeaturesByMethod { features, frequencies, blanks: self.blanks().to_vec(), is_sample: false, rows })
    }

    fn sightings_of_pairs(&self, max_bytes: u64) -> Result<FeaturesByMethod> {
        let presence = self.presence(max_bytes)?;
        let columns = presence.types().iter().zip(0..);
        let features = columns
            .flat_map(|(types, column)| types.iter().map(move |kind| LocatedFeature { kind, method: column, column }));
        let row = |test| Row::of_list(presence.row(test).collect(), presence.types().len());
        Ok(FeaturesByMethod {
            features: features.collect(),
            frequencies: presence.frequencies().to_vec(),
            blanks: self.blanks().to_vec(),
            is_sample: presence.is_sample(),
            rows: (0..presence.test_count()).into_par_iter().map(row).collect(),
        })
    }
}

impl FeaturesByMethod {
    /// A test's columns, ascending.
    pub fn row(&self, test: usize) -> impl Iterator<Item = u32> + '_ {
        self.rows[test].iter()
    }

    /// By test: the first test that has the same columns.
    pub fn first_alike(&self) -> Vec<usize> {
        let terms: Vec<_> = (0..self.frequencies.len()).map(Fingerprint::of_test).collect();
        let digest = |row: &Row| row.iter().fold(Fingerprint::ZERO, |sum, column| sum + terms[column as usize]);
        let digests: Vec<_> = self.rows.par_iter().map(digest).collect();
        let mut first_with = FxHashMap::default();
        // A blank test repeats no other, and none repeats it.
        let first = |(test, digest)| if self.blanks[test] { test } else { *first_with.entry(digest).or_insert(test) };
        digests.into_iter().enumerate().map(first).collect()
    }
}
