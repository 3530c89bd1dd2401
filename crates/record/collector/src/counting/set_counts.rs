//! Counts by target and set.
//!
//! A long test has millions, and in a hash table each would miss the processor's caches. So they are listed as they come,
//! and sorted into place in bulk.

use crate::hashing::spread;
use crate::sets::interned::Set;
use az::WrappingAs;

const FEWEST_TO_SORT: usize = 1 << 14;
const RECENT_BITS: u32 = 11;

#[derive(Default)]
pub struct SetCounts {
    /// A set above a target, and a count. Each key is there once.
    sorted: Vec<(u64, u64)>,
    unsorted: Vec<(u64, u64)>,
    /// By hash, as most counts are for a key that had one a moment ago.
    recent: Vec<(u64, u64)>,
}

impl SetCounts {
    /// Counts wrap, so that one can be taken back.
    #[inline]
    pub fn add(&mut self, target: u32, set: Set, count: u64) {
        if self.recent.is_empty() {
            self.recent.resize(1 << RECENT_BITS, (0, 0));
        }
        let key = u64::from(set) << 32 | u64::from(target);
        let recent = &mut self.recent[(spread(key) >> (64 - RECENT_BITS)) as usize];
        if recent.0 == key {
            return recent.1 = recent.1.wrapping_add(count);
        }
        let displaced = std::mem::replace(recent, (key, count));
        self.unsorted.extend((displaced.1 != 0).then_some(displaced));
        if self.unsorted.len() >= FEWEST_TO_SORT.max(self.sorted.len() / 16) {
            self.sort();
        }
    }

    #[inline(never)]
    fn sort(&mut self) {
        let Self { sorted, unsorted, .. } = self;
        unsorted.sort_unstable_by_key(|&(key, _)| key);
        unsorted.dedup_by(|next, kept| {
            kept.1 = kept.1.wrapping_add(if next.0 == kept.0 { next.1 } else { 0 });
            next.0 == kept.0
        });
        let mut known = sorted.iter_mut().peekable();
        unsorted.retain(|&(key, count)| {
            while known.next_if(|row| row.0 < key).is_some() {}
            known.next_if(|row| row.0 == key).map(|row| row.1 = row.1.wrapping_add(count)).is_none()
        });
        // From the back, so that no second list is needed.
        let mut end = sorted.len();
        sorted.resize(end + unsorted.len(), (0, 0));
        while let Some(new) = unsorted.pop() {
            let start = sorted[..end].iter().rposition(|row| row.0 < new.0).map_or(0, |lower| lower + 1);
            sorted.copy_within(start..end, start + unsorted.len() + 1);
            (sorted[start + unsorted.len()], end) = (new, start);
        }
    }

    pub fn finish(&mut self) {
        self.unsorted.extend(std::mem::take(&mut self.recent));
        self.sort();
        self.sorted.retain(|&(_, count)| count != 0);
        self.unsorted = Vec::new();
    }

    /// Targets, sets and counts, once it is finished.
    pub fn rows(&self) -> impl Iterator<Item = (u32, Set, u64)> {
        self.sorted.iter().map(|&(key, count)| (key.wrapping_as(), (key >> 32) as Set, count))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.sorted[..]) + self.unsorted.capacity() * size_of::<(u64, u64)>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng};
    use std::collections::BTreeMap;

    #[test]
    fn rows_are_the_sums_of_what_was_added() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        let (mut counts, mut expected) = (SetCounts::default(), BTreeMap::new());
        for step in 0..30_000 {
            let (target, set) = (random.random_range(0..20), random.random_range(0..=step / 10));
            let count = if step % 5 == 0 { 1u64.wrapping_neg() } else { 1 };
            counts.add(target, set, count);
            expected.entry((set, target)).and_modify(|sum: &mut u64| *sum = sum.wrapping_add(count)).or_insert(count);
        }
        counts.finish();
        expected.retain(|_, count| *count != 0);
        assert!(counts.rows().eq(expected.into_iter().map(|((set, target), count)| (target, set, count))));
    }
}
