//! Interned sets of small numbers, with memoised unions.
//!
//! A set is known by a digest of its members, and remembers the two sets that it was made from. That is how profiles
//! store it, and it lets [`Sets::compact`] drop the bitmaps of sets that nothing holds any more.

use crate::hashing::spread;
use crate::ids::Ids;
use crate::prefetch;
use crate::sets::ancestry::{Ancestry, Parts, SINGLE};
use crate::sets::bitmaps::{Bitmap, Bitmaps, Digest};
use az::WrappingAs;
use hashbrown::HashTable;
use rustc_hash::FxHashSet;

/// 0 is the empty set.
pub type Set = u32;

const DROPPED: Bitmap = Bitmap::MAX;
const NO_BIT: u32 = u32::MAX;

/// A larger memo would miss the processor's caches, and then save nothing.
const MAX_MEMO_ENTRIES: usize = 1 << 14;

pub struct Sets {
    members: Bitmaps,
    /// By set.
    bitmaps: Vec<Bitmap>,
    digests: Vec<Digest>,
    parts: Vec<Parts>,
    /// With a part of each digest, so that growing the table reads no other.
    by_digest: HashTable<(u32, Set)>,
    /// Two sets and their union. A newer entry replaces an older one.
    memo: Vec<[Set; 3]>,
    /// By element. Bits are dealt out as elements come, so that a short test in a large program has short bitmaps.
    bits: Vec<u32>,
    /// By bit.
    singles: Vec<Set>,
}

impl Sets {
    pub fn new() -> Self {
        Self {
            members: Bitmaps::new(),
            bitmaps: vec![0],
            digests: vec![0],
            parts: vec![[0, 0]],
            by_digest: HashTable::new(),
            memo: vec![[0; 3]; 1 << 12],
            bits: Vec::new(),
            singles: Vec::new(),
        }
    }

    pub fn single(&mut self, element: u32) -> Set {
        if self.bits.len() <= element as usize {
            self.bits.resize(element as usize + 1, NO_BIT);
        }
        if self.bits[element as usize] == NO_BIT {
            self.bits[element as usize] = self.singles.next_id();
            let digest = self.members.plan_single(self.singles.next_id());
            let single = self.planned_set(0, digest, [element, SINGLE]);
            self.singles.push(single);
        }
        self.singles[self.bits[element as usize] as usize]
    }

    #[inline]
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        let (newer, older) = (a.max(b), a.min(b));
        if older == 0 || older == newer {
            return newer;
        }
        let slot = self.memo_slot(newer, older);
        match self.memo[slot] {
            [first, second, union] if (first, second) == (newer, older) => union,
            _ => self.compute_union(newer, older),
        }
    }

    #[inline]
    pub fn join(&mut self, [a, b, c, d]: [Set; 4], constant: Set) -> Set {
        // The newest set is likely to hold the others, which spares making unions that nothing else needs.
        let (a, b, c, d) = (a.max(b), a.min(b), c.max(d), c.min(d));
        let (a, c, b, d) = (a.max(c), a.min(c), b.max(d), b.min(d));
        [b.max(c), b.min(c), d, constant].into_iter().fold(a, |union, set| self.union(union, set))
    }

    /// Starts to fetch a set's bitmap.
    #[inline(always)]
    pub fn prefetch(&self, set: Set) {
        self.members.prefetch(self.bitmaps[set as usize]);
    }

    #[inline]
    fn memo_slot(&self, newer: Set, older: Set) -> usize {
        (spread(u64::from(newer) << 32 | u64::from(older)) >> 40) as usize & (self.memo.len() - 1)
    }

    #[inline(never)]
    fn compute_union(&mut self, newer: Set, older: Set) -> Set {
        prefetch::item(&self.digests, newer as usize);
        let (base, other) = (self.bitmap(newer), self.bitmap(older));
        let union = match self.members.plan_union(base, other) {
            Some(added) => self.planned_set(base, self.digests[newer as usize].wrapping_add(added), [newer, older]),
            None => newer,
        };
        if self.parts.len() * 4 > self.memo.len() && self.memo.len() < MAX_MEMO_ENTRIES {
            // A slot's index only gains a high bit, so each entry is right in one of its two copies.
            self.memo.extend_from_within(..);
        }
        let slot = self.memo_slot(newer, older);
        self.memo[slot] = [newer, older, union];
        union
    }

    /// The set whose bitmap has just been planned.
    fn planned_set(&mut self, base: Bitmap, digest: Digest, parts: Parts) -> Set {
        let hash = digest.wrapping_as::<u32>();
        let is_it = |&(known, set): &(u32, Set)| known == hash && self.digests[set as usize] == digest;
        let entry = self.by_digest.entry(spread(hash), is_it, |&(hash, _)| spread(hash));
        let set = entry.or_insert((hash, self.parts.next_id())).get().1;
        if set as usize == self.parts.len() {
            self.parts.push(parts);
            self.digests.push(digest);
            self.bitmaps.push(DROPPED);
        }
        if self.bitmaps[set as usize] == DROPPED {
            self.bitmaps[set as usize] = self.members.add_planned(base, set);
        }
        set
    }

    #[inline]
    fn bitmap(&mut self, set: Set) -> Bitmap {
        if self.bitmaps[set as usize] == DROPPED { self.rebuild(set) } else { self.bitmaps[set as usize] }
    }

    /// A memo can still name a set whose bitmap was dropped.
    #[cold]
    fn rebuild(&mut self, set: Set) -> Bitmap {
        let (mut pending, mut seen) = (vec![set], FxHashSet::default());
        let (mut bits, mut bitmaps) = (Vec::new(), Vec::new());
        while let Some(part) = pending.pop() {
            match self.parts[part as usize] {
                _ if !seen.insert(part) => {}
                _ if self.bitmaps[part as usize] != DROPPED => bitmaps.push(self.bitmaps[part as usize]),
                [element, SINGLE] => bits.push(self.bits[element as usize]),
                parts => pending.extend(parts),
            }
        }
        self.bitmaps[set as usize] = self.members.add_union_of(&bitmaps, &bits, set);
        self.bitmaps[set as usize]
    }

    pub fn set_count(&self) -> usize {
        self.parts.len()
    }

    /// Keeps only the bitmaps of the sets marked as live.
    pub fn compact(&mut self, is_live: &[bool]) {
        self.members.retain(|set, place| {
            self.bitmaps[set as usize] = if is_live[set as usize] { place } else { DROPPED };
            is_live[set as usize]
        });
        self.memo.fill([0; 3]);
    }

    pub fn bitmap_bytes(&self) -> usize {
        self.members.bytes_in_use()
    }

    pub fn bytes(&self) -> usize {
        let of_each_set = size_of::<(Bitmap, Parts)>() + size_of::<Digest>();
        self.members.bytes() + self.parts.len() * of_each_set + self.by_digest.capacity() * 10 + self.memo.len() * 12
    }

    /// After this it can only tell the sets' ancestry.
    pub fn keep_only_ancestry(&mut self) {
        *self = Self { parts: std::mem::take(&mut self.parts), ..Self::new() };
    }

    /// Which sets the given ones were made from, themselves included.
    pub fn ancestry(&self, sets: impl Iterator<Item = Set>) -> Ancestry<'_> {
        Ancestry::of(sets, &self.parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::{BTreeMap, BTreeSet};

    #[test]
    fn equal_sets_are_one_set_through_growth_and_compaction() {
        let mut sets = Sets::new();
        let mut made: Vec<(Set, BTreeSet<u32>)> = vec![(0, BTreeSet::new())];
        let mut state = 1u64;
        let mut random = |below: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % below
        };
        for round in 0..6000usize {
            let element = (random(24) * (1 + round / 1500).pow(7)).try_into().unwrap();
            let (a, b) = (&made[random(made.len())], &made[random(made.len())]);
            made.push(match round % 3 {
                0 => (sets.single(element), BTreeSet::from([element])),
                _ => (sets.union(a.0, b.0), &a.1 | &b.1),
            });
            if round % 700 == 0 {
                sets.compact(&(0..sets.set_count()).map(|_| random(3) == 0).collect::<Vec<_>>());
            }
        }
        let (table, stored) = sets.ancestry(made.iter().map(|(set, _)| *set)).table(1 << 19, |element| element);
        let (mut expanded, mut set_of) = (table.expand(), BTreeMap::new());
        for (set, elements) in &made {
            let mut found = BTreeSet::new();
            expanded.for_each(stored[*set as usize], |element| assert!(found.insert(element)));
            assert_eq!(&found, elements);
            assert_eq!(set_of.entry(elements).or_insert(set), &set);
        }
    }
}
