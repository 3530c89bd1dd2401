//! A factored table is a matrix of counts with a row for each `to` and a column for each `from`. It is worked on one
//! band of `from` elements at a time: the unions can be replayed for any band alone, its part of a set is then a few
//! machine words, and most sets share theirs with a set that they were made from.

use difa_model::SetTable;
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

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
}

/// The sets of some tables within one band. It is kept from band to band for its memory.
pub struct BandSets {
    /// The empty part, then each element alone, then the unions that differ from both their sides.
    parts: Vec<Part>,
    /// By set, table after table.
    part_of_set: Vec<u32>,
}

impl Default for BandSets {
    fn default() -> Self {
        let mut parts = vec![Part::default(); 1 + BAND];
        (0..BAND).for_each(|element| parts[1 + element].insert(element));
        Self { parts, part_of_set: Vec::new() }
    }
}

impl BandSets {
    pub fn clear(&mut self) {
        self.parts.truncate(1 + BAND);
        self.part_of_set.clear();
    }

    /// Adds a table's sets after those that are here. `numbers` are the suite's numbers for its elements.
    pub fn add(&mut self, sets: &SetTable, numbers: &[u32], band: usize) {
        let first_set = self.part_of_set.len();
        self.add_empty(sets);
        replay(sets, numbers, (band * BAND) as u32, &mut self.part_of_set[first_set..], &mut self.parts);
    }

    /// As `add`, for a table that has no element in the band.
    pub fn add_empty(&mut self, sets: &SetTable) {
        self.part_of_set.resize(self.part_of_set.len() + sets.set_count(), 0);
    }

    /// Zero for an empty part. Equal numbers mean equal parts, but not the other way round.
    #[inline(always)]
    pub fn part_number(&self, set: u32) -> u32 {
        self.part_of_set[set as usize]
    }

    #[inline(always)]
    pub fn part(&self, part_number: u32) -> &Part {
        &self.parts[part_number as usize]
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn replay(sets: &SetTable, numbers: &[u32], first_element: u32, part_of_set: &mut [u32], parts: &mut Vec<Part>) {
    let elements = sets.elements as usize;
    for (part, number) in part_of_set[1..].iter_mut().zip(&numbers[..elements]) {
        let offset = number.wrapping_sub(first_element);
        *part = if offset < BAND as u32 { 1 + offset } else { 0 };
    }
    for (&[left, right], set) in sets.unions.iter().zip(1 + elements..) {
        let (left, right) = (part_of_set[left as usize], part_of_set[right as usize]);
        let (earlier, later) = (left.min(right), left.max(right));
        part_of_set[set] = if earlier == 0 || earlier == later {
            later
        } else {
            let union = parts[earlier as usize].union(&parts[later as usize]);
            if union.equals(&parts[later as usize]) {
                later
            } else if union.equals(&parts[earlier as usize]) {
                earlier
            } else {
                parts.push(union);
                parts.len() as u32 - 1
            }
        };
    }
}
