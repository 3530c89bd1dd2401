//! A factored table is a matrix of counts with a row for each `to` and a column for each `from`. It is worked on in
//! bands of `from` elements: the part of a set in a band is a few machine words, and a band has few different parts.

use az::StrictAs;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub const WORDS: usize = 8;
/// Elements in a band.
pub const BAND: usize = 64 * WORDS;

/// The part of a set that lies in one band.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[repr(align(64))]
pub struct Part(pub [u64; WORDS]);

impl Part {
    #[inline(always)]
    pub fn union(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    #[inline(always)]
    pub fn intersection(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    /// Without branches, so that it compiles to a few vector instructions.
    #[inline(always)]
    pub fn equals(&self, other: &Self) -> bool {
        (0..WORDS).fold(0, |difference, word| difference | (self.0[word] ^ other.0[word])) == 0
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.equals(&Self::default())
    }

    pub fn insert(&mut self, element: usize) {
        self.0[element / 64] |= 1 << (element % 64);
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        xxh3_64(bytemuck::bytes_of(&self.0))
    }
}

/// Parts, numbered so that equal ones have one number. The empty part is 0.
pub struct Parts {
    by_number: Vec<Part>,
    numbers: HashTable<u32>,
}

impl Default for Parts {
    fn default() -> Self {
        Self { by_number: vec![Part::default()], numbers: HashTable::new() }
    }
}

impl Parts {
    /// Keeps the memory.
    pub fn clear(&mut self) {
        self.by_number.truncate(1);
        self.numbers.clear();
    }

    /// By number.
    #[inline(always)]
    pub fn all(&self) -> &[Part] {
        &self.by_number
    }

    /// For a part that is not empty.
    #[inline(always)]
    pub fn number(&mut self, part: &Part) -> u32 {
        let hash = part.hash();
        if let Some(&known) = self.numbers.find(hash, |&known| self.by_number[known as usize].equals(part)) {
            return known;
        }
        let number = self.add_unlisted(*part);
        self.numbers.insert_unique(hash, number, |&known| self.by_number[known as usize].hash());
        number
    }

    /// For a part that will never be looked up.
    #[inline(always)]
    pub fn add_unlisted(&mut self, part: Part) -> u32 {
        self.by_number.push(part);
        (self.by_number.len() - 1).strict_as()
    }

    #[inline(always)]
    pub fn union(&mut self, earlier: u32, later: u32) -> u32 {
        let union = self.by_number[earlier as usize].union(&self.by_number[later as usize]);
        if union.equals(&self.by_number[later as usize]) {
            later
        } else if union.equals(&self.by_number[earlier as usize]) {
            earlier
        } else {
            self.number(&union)
        }
    }
}
