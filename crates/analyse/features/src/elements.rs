//! Suite-wide numbers for the statements of `slicep` or the variables of `ifp`.
//!
//! Their order decides what the rest costs: the fewer bands two sets differ in, and a test touches, the better.

use crate::band::BAND;
use crate::bits::{Bits, all_ones};
use crate::dictionary::{Dictionary, NONE};
use crate::fingerprint::Fingerprint;
use crate::keys::Key;
use crate::source::Source;
use anyhow::Result;
use az::StrictAs;
use difa_model::ProfileType;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::ops::AddAssign;

/// How many tests are read to see in which order elements join sets.
const PILOT_TESTS: usize = 16;

pub struct Elements {
    pub kind: ProfileType,
    /// By number.
    pub keys: Vec<Key>,
    pub by_test: Vec<TestElements>,
}

pub struct TestElements {
    pub kind: ProfileType,
    /// By the test's own index.
    pub numbers: Vec<u32>,
    bands: Bits,
}

impl Elements {
    /// Elements come in the order in which they first join a set in a few tests. Of the others, those that the same
    /// tests use are adjacent. `numbers` are the dictionary's, by test.
    pub fn in_order_of_use(
        source: &dyn Source,
        kind: ProfileType,
        dictionary: Dictionary<Usage>,
        numbers: Vec<Vec<u32>>,
    ) -> Result<Self> {
        let (first_numbers, usages) = dictionary.finish();
        let mut joined_at = vec![usize::MAX; usages.len()];
        let mut time = 0..;
        for test in (0..numbers.len()).step_by(numbers.len().div_ceil(PILOT_TESTS).max(1)) {
            let sets = source.factored(test, kind)?.sets;
            let singles = sets.unions.as_flattened().iter().filter(|set| (1..=sets.elements).contains(set));
            for (&number, now) in singles.filter_map(|&set| numbers[test].get(set as usize - 1)).zip(&mut time) {
                if let Some(joined_at) = joined_at.get_mut(number as usize) {
                    *joined_at = now.min(*joined_at);
                }
            }
        }
        let mut order: Vec<_> = first_numbers.keys.into_iter().zip(0usize..).collect();
        order.par_sort_unstable_by_key(|&(key, number)| {
            let usage = &usages[number];
            (joined_at[number], Reverse(usage.tests.ilog2()), usage.last_test, usage.pattern.0, key)
        });
        let mut renumbered = vec![NONE; order.len()];
        order.iter().zip(0..).for_each(|(&(_, old), new)| renumbered[old] = new);
        let renumber = |mut numbers: Vec<u32>| {
            let known = numbers.iter_mut().filter(|number| **number != NONE);
            known.for_each(|number| *number = renumbered[*number as usize]);
            TestElements::new(kind, numbers, order.len())
        };
        let by_test = numbers.into_par_iter().map(renumber).collect();
        Ok(Self { kind, keys: order.into_iter().map(|(key, _)| key).collect(), by_test })
    }
}

impl TestElements {
    /// In a suite that has `count` elements.
    pub fn new(kind: ProfileType, numbers: Vec<u32>, count: usize) -> Self {
        let mut bands = Bits::empty(count.div_ceil(BAND));
        numbers
            .iter()
            .filter(|&&number| number != NONE)
            .for_each(|number| bands.insert(number / BAND.strict_as::<u32>()));
        Self { kind, numbers, bands }
    }

    /// Those in which the test has an element, ascending.
    pub fn bands(&self) -> impl Iterator<Item = usize> {
        all_ones(self.bands.0.iter().copied()).map(|band| band as usize)
    }
}

/// Which tests use an element.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    tests: u32,
    last_test: usize,
    pattern: Fingerprint,
}

impl Usage {
    pub fn by(test: usize) -> Self {
        Self { tests: 1, last_test: test, pattern: Fingerprint::of_test(test) }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.tests += other.tests;
        self.last_test = self.last_test.max(other.last_test);
        self.pattern += other.pattern;
    }
}
