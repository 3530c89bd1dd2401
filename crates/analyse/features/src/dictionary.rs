//! Numbers for keys, given out as threads come across them. They depend on that order, so no result may show them.

use crate::keys::Key;
use anyhow::{Result, ensure};
use az::{StrictAs, WrappingAs};
use hashbrown::HashTable;
use std::ops::AddAssign;
use std::sync::{Mutex, RwLock};

/// In place of a number, for what is left out.
pub const NONE: u32 = u32::MAX;
/// Threads that add to the same memory slow each other down, so up to this many have their own sums.
const TALLIES: usize = 4;
const NO_PANIC: &str = "no reader panicked";

/// To be asked before a batch of things gets numbers, so that giving each its own cannot fail.
pub fn ensure_numbers_for(count: usize) -> Result<()> {
    ensure!(count < NONE as usize, "the tests have too many features to compare: choose fewer profile types");
    Ok(())
}

/// Only numbers are scattered. Keys that come together lie together, so more of the look-ups hit the cache.
#[derive(Default)]
pub struct Numbers {
    table: HashTable<u32>,
    pub keys: Vec<Key>,
}

impl Numbers {
    #[inline]
    pub fn get(&self, key: Key) -> Option<u32> {
        self.table.find(hash(key), |&number| self.keys[number as usize] == key).copied()
    }

    #[inline]
    pub fn get_or_add(&mut self, key: Key) -> u32 {
        self.get(key).unwrap_or_else(|| {
            let number = self.keys.len().strict_as();
            self.keys.push(key);
            self.table.insert_unique(hash(key), number, |&number| hash(self.keys[number as usize]));
            number
        })
    }
}

/// Keys are hashes already, but those of one method differ only in their low bits, and the fingerprints of even
/// counts only in their higher ones.
#[inline]
fn hash(key: Key) -> u64 {
    key.wrapping_as::<u64>().wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26)
}

/// Numbers keys, and sums a value for each.
#[derive(Default)]
pub struct Dictionary<V> {
    numbers: RwLock<Numbers>,
    tallies: [Mutex<Vec<V>>; TALLIES],
}

impl<V: Copy + Default + AddAssign> Dictionary<V> {
    /// Returns the number of each key, in order.
    pub fn add(&self, entries: &[(Key, V)]) -> Result<Vec<u32>> {
        let known = self.numbers.read().expect(NO_PANIC);
        let mut numbers: Vec<_> = entries.iter().map(|&(key, _)| known.get(key).unwrap_or(NONE)).collect();
        let mut count = known.keys.len();
        drop(known);
        if numbers.contains(&NONE) {
            let mut known = self.numbers.write().expect(NO_PANIC);
            ensure_numbers_for(known.keys.len() + entries.len())?;
            for (number, &(key, _)) in numbers.iter_mut().zip(entries).filter(|(number, _)| **number == NONE) {
                *number = known.get_or_add(key);
            }
            count = known.keys.len();
        }
        let mut sums = self.tallies[rayon::current_thread_index().unwrap_or(0) % TALLIES].lock().expect(NO_PANIC);
        if sums.len() < count {
            sums.resize(count, V::default());
        }
        numbers.iter().zip(entries).for_each(|(&number, &(_, value))| sums[number as usize] += value);
        Ok(numbers)
    }

    /// The sums are by number.
    pub fn finish(self) -> (Numbers, Vec<V>) {
        let numbers = self.numbers.into_inner().expect(NO_PANIC);
        let mut sums = vec![V::default(); numbers.keys.len()];
        for tally in self.tallies {
            sums.iter_mut().zip(tally.into_inner().expect(NO_PANIC)).for_each(|(sum, part)| *sum += part);
        }
        (numbers, sums)
    }
}
