//! The first pass over a suite, which gives suite-wide numbers to plain features and to the elements of sets.

use crate::band::BAND;
use crate::bits::{Bits, Row};
use crate::fingerprint::{self, Fingerprint};
use crate::keys::{Key, Keys};
use crate::source::{Progress, Source};
use anyhow::{Result, ensure};
use difa_model::{Factored, ProfileType, ProfileTypes};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::sync::{Mutex, RwLock};

/// In place of a number, for what is left out.
pub const NONE: u32 = u32::MAX;
const FACTORED: [ProfileType; 2] = [ProfileType::Ifp, ProfileType::Slicep];
const NO_PANIC: &str = "no reader panicked";

pub struct Index<'a> {
    pub source: &'a dyn Source,
    /// The types that are not factored.
    pub plain_types: ProfileTypes,
    /// These numbers depend on the order in which tests were read, so no result may show them.
    pub plain_numbers: FxHashMap<Key, u32>,
    /// By test: its plain features.
    pub plain_rows: Vec<Row>,
    pub factored: Vec<Elements>,
}

/// The statements of `slicep` or the variables of `ifp`.
pub struct Elements {
    pub kind: ProfileType,
    pub count: usize,
    /// By test, then by the test's own index.
    pub numbers: Vec<Vec<u32>>,
    /// By test: the bands in which it has an element.
    pub bands: Vec<Bits>,
}

pub struct PlainFeature {
    pub number: u32,
    pub kind: ProfileType,
    pub fingerprint: Fingerprint,
}

impl<'a> Index<'a> {
    /// Also returns the plain features, in an order that depends only on their names.
    pub fn build(source: &'a dyn Source, types: ProfileTypes) -> Result<(Self, Vec<PlainFeature>)> {
        let factored_types: Vec<_> = FACTORED.into_iter().filter(|&kind| types.contains(kind)).collect();
        let plain_types = FACTORED.into_iter().fold(types, |types, kind| types.without(kind.into()));
        let mut index =
            Self { source, plain_types, plain_numbers: FxHashMap::default(), plain_rows: vec![], factored: vec![] };
        let plain = Dictionary::<(Fingerprint, Option<ProfileType>)>::default();
        let elements: Vec<_> = factored_types.iter().map(|_| Dictionary::<Usage>::default()).collect();
        let tests: Vec<_> = (0..source.test_count()).collect();
        let read = index.map_tests("Reading profiles", &tests, |test| {
            let profile = source.profile(test, plain_types)?;
            let (keys, weight) = (Keys::of(&profile.names), fingerprint::of_test(test));
            let mut row = Vec::new();
            for kind in plain_types.iter() {
                let features = keys.features(&profile, kind);
                row.extend(plain.number(features.iter().map(|&(key, _)| Some(key)), |at, column| {
                    *column = (column.0 + fingerprint::times(weight, features[at].1), Some(kind));
                }));
            }
            let width = row.iter().max().map_or(0, |&last| last as usize + 1);
            let numbers = factored_types.iter().zip(&elements).map(|(&kind, dictionary)| {
                dictionary.number(keys.elements(kind).iter().copied(), |_, usage| usage.add(test, weight))
            });
            Ok((Row::of_list(row, width), numbers.collect::<Vec<_>>()))
        })?;
        let mut numbers: Vec<Vec<Vec<u32>>>;
        (index.plain_rows, numbers) = read.into_iter().unzip();
        for (at, (kind, dictionary)) in factored_types.into_iter().zip(elements).enumerate() {
            let numbers = numbers.iter_mut().map(|by_type| std::mem::take(&mut by_type[at])).collect();
            index.factored.push(Elements::in_order_of_use(kind, dictionary, numbers));
        }
        let columns;
        (index.plain_numbers, columns) = plain.finish();
        let mut by_name: Vec<_> = index.plain_numbers.iter().map(|(&key, &number)| (key, number)).collect();
        by_name.par_sort_unstable();
        let feature = |(_, number): (Key, u32)| {
            let (fingerprint, kind) = columns[number as usize];
            PlainFeature { number, kind: kind.expect("a numbered feature was counted"), fingerprint }
        };
        Ok((index, by_name.into_iter().map(feature).collect()))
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

impl Elements {
    /// Elements that the same tests use get adjacent numbers, so that each test touches few bands.
    fn in_order_of_use(kind: ProfileType, dictionary: Dictionary<Usage>, mut numbers: Vec<Vec<u32>>) -> Self {
        let (first_numbers, usages) = dictionary.finish();
        let mut order: Vec<_> = first_numbers.into_iter().collect();
        order.par_sort_unstable_by_key(|&(key, number)| {
            let usage = &usages[number as usize];
            (Reverse(usage.tests.ilog2()), usage.last_test, usage.pattern, key)
        });
        let mut renumbered = vec![NONE; order.len()];
        order.iter().zip(0..).for_each(|(&(_, old), new)| renumbered[old as usize] = new);
        let renumber = |numbers: &mut Vec<u32>| {
            let mut bands = Bits::empty(order.len().div_ceil(BAND));
            for number in numbers.iter_mut().filter(|number| **number != NONE) {
                *number = renumbered[*number as usize];
                bands.insert(*number / BAND as u32);
            }
            bands
        };
        let bands = numbers.par_iter_mut().map(renumber).collect();
        Self { kind, count: order.len(), numbers, bands }
    }

    pub fn band_count(&self) -> usize {
        self.count.div_ceil(BAND)
    }

    pub fn table(&self, source: &dyn Source, test: usize) -> Result<Factored> {
        let (table, names) = (source.factored(test, self.kind)?, self.numbers[test].len());
        let is_named =
            table.sets.elements as usize <= names && table.counts.iter().all(|row| (row.to as usize) < names);
        ensure!(is_named, "a test's {} does not match its names: record the tests again", self.kind);
        Ok(table)
    }
}

#[derive(Default)]
struct Usage {
    tests: u32,
    last_test: usize,
    pattern: Fingerprint,
}

impl Usage {
    fn add(&mut self, test: usize, weight: Fingerprint) {
        *self = Self { tests: self.tests + 1, last_test: self.last_test.max(test), pattern: self.pattern + weight };
    }
}

/// Numbers keys as threads come across them, and keeps a value for each.
#[derive(Default)]
struct Dictionary<V> {
    numbers: RwLock<FxHashMap<Key, u32>>,
    values: Mutex<Vec<V>>,
}

impl<V: Default> Dictionary<V> {
    /// Calls `update` with the position and the value of each key.
    fn number(&self, keys: impl Iterator<Item = Option<Key>> + Clone, update: impl Fn(usize, &mut V)) -> Vec<u32> {
        let known = self.numbers.read().expect(NO_PANIC);
        let mut numbers: Vec<_> =
            keys.clone().map(|key| key.and_then(|key| known.get(&key)).map_or(NONE, |&n| n)).collect();
        drop(known);
        let mut known = None;
        for (number, key) in numbers.iter_mut().zip(keys) {
            if let (NONE, Some(key)) = (*number, key) {
                let known = known.get_or_insert_with(|| self.numbers.write().expect(NO_PANIC));
                let next = known.len() as u32;
                *number = *known.entry(key).or_insert(next);
            }
        }
        drop(known);
        let mut values = self.values.lock().expect(NO_PANIC);
        for (at, &number) in numbers.iter().enumerate().filter(|(_, number)| **number != NONE) {
            if values.len() <= number as usize {
                values.resize_with(number as usize + 1, V::default);
            }
            update(at, &mut values[number as usize]);
        }
        numbers
    }

    fn finish(self) -> (FxHashMap<Key, u32>, Vec<V>) {
        (self.numbers.into_inner().expect(NO_PANIC), self.values.into_inner().expect(NO_PANIC))
    }
}
