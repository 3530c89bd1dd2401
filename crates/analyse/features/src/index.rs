//! The first pass over a suite, which gives suite-wide numbers to plain features and to the elements of sets.

use crate::bits::Row;
use crate::dictionary::{Dictionary, NONE, Numbers};
use crate::elements::{Elements, Usage};
use crate::fingerprint::Fingerprint;
use crate::keys::{Key, Keys, type_of};
use crate::source::{Progress, Source, is_blank};
use anyhow::Result;
use difa_model::{ProfileType, ProfileTypes, Shape};
use rayon::prelude::*;
use std::sync::Arc;

pub struct Index<'a> {
    pub source: &'a dyn Source,
    /// The types that are not factored.
    pub plain_types: ProfileTypes,
    pub plain_numbers: Numbers,
    /// By plain feature: the merged feature that it stands for, if any. Empty until they are merged.
    pub plain_columns: Vec<u32>,
    /// By test: its plain features, and once they are merged, the merged features that they stand for.
    pub plain_rows: Arc<Vec<Row>>,
    pub factored: Vec<Elements>,
    /// By test: what its counts are multiplied by in fingerprints.
    pub weights: Vec<Fingerprint>,
    /// By test.
    pub is_blank: Vec<bool>,
}

pub struct PlainFeature {
    pub number: u32,
    pub kind: ProfileType,
    pub fingerprint: Fingerprint,
}

impl<'a> Index<'a> {
    /// Also returns the plain features, in an order that depends only on their names.
    pub fn build(source: &'a dyn Source, types: ProfileTypes) -> Result<(Self, Vec<PlainFeature>)> {
        let factored_types: Vec<_> = types.iter().filter(|kind| kind.shape() == Shape::Sets).collect();
        let plain_types = types.without(factored_types.iter().copied().collect());
        let weight = |test| match source.cache() {
            Some(cache) => Fingerprint::of_test_named(&cache.recording(test).name),
            None => Fingerprint::of_test(test),
        };
        let mut index = Self {
            source,
            plain_types,
            plain_numbers: Numbers::default(),
            plain_columns: vec![],
            plain_rows: Arc::default(),
            factored: vec![],
            weights: (0..source.test_count()).map(weight).collect(),
            is_blank: vec![],
        };
        let plain = Dictionary::default();
        let elements: Vec<_> = factored_types.into_iter().map(|kind| (kind, Dictionary::default())).collect();
        let tests: Vec<_> = (0..source.test_count()).collect();
        let read = index.map_tests("Reading profiles", &tests, |test| {
            let profile = source.profile(test, plain_types)?;
            let (keys, weight) = (Keys::of(&profile.names), index.weights[test]);
            let mut features = Vec::new();
            for kind in plain_types.iter() {
                features
                    .extend(keys.features(&profile, kind).iter().map(|&(key, count)| (key, weight.times_whole(count))));
            }
            let row = plain.add(&features)?;
            let width = row.iter().max().map_or(0, |&last| last as usize + 1);
            let usage = Usage::by(test);
            let numbers =
                elements.iter().map(|(kind, dictionary)| number_elements(&keys.elements(*kind), usage, dictionary));
            Ok((Row::of_list(row, width), numbers.collect::<Result<Vec<_>>>()?, is_blank(&profile, types)))
        })?;
        let (rows, mut numbers, is_blank): (Vec<_>, Vec<_>, _) = read.into_iter().collect();
        index.is_blank = is_blank;
        index.plain_rows = Arc::new(rows);
        for (at, (kind, dictionary)) in elements.into_iter().enumerate() {
            let numbers = numbers.iter_mut().map(|by_type| std::mem::take(&mut by_type[at])).collect();
            index.factored.push(Elements::in_order_of_use(source, kind, dictionary, numbers)?);
        }
        let fingerprints;
        (index.plain_numbers, fingerprints) = plain.finish();
        let mut by_name: Vec<_> = index.plain_numbers.keys.iter().copied().zip(0..).collect();
        by_name.par_sort_unstable();
        let feature =
            |(key, number)| PlainFeature { number, kind: type_of(key), fingerprint: fingerprints[number as usize] };
        Ok((index, by_name.into_iter().map(feature).collect()))
    }

    pub fn set_plain_columns(&mut self, columns: Vec<u32>, width: usize) {
        Arc::make_mut(&mut self.plain_rows)
            .par_iter_mut()
            .for_each(|row| *row = std::mem::take(row).renumber(&columns, width));
        self.plain_columns = columns;
    }

    /// Works on each of `tests` in parallel, and reports the progress.
    pub fn map_tests<T: Send>(
        &self,
        work: &'static str,
        tests: &[usize],
        read: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let progress = Progress::new(self.source, work, tests.len());
        tests.par_iter().map(|&test| read(test).inspect(|_| progress.advance(1))).collect()
    }
}

fn number_elements(keys: &[Option<Key>], usage: Usage, dictionary: &Dictionary<Usage>) -> Result<Vec<u32>> {
    let mut numbers = dictionary.add(&keys.iter().flatten().map(|&key| (key, usage)).collect::<Vec<_>>())?.into_iter();
    Ok(keys.iter().map(|key| key.and_then(|_| numbers.next()).unwrap_or(NONE)).collect())
}
