//! A column's fingerprint is the sum, over the tests, of a pseudo-random number for the test times its count.
//!
//! Sums can be taken in any order and in any grouping, which is what lets sets stand in for their pairs. There are two
//! independent sums of 64 bits, which vector instructions can add. Two different columns collide with a chance of
//! 2^-128, times 4^k if all their differences are multiples of 2^k.

use az::WrappingAs;
use std::ops::{Add, AddAssign, Sub};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fingerprint(pub [u64; 2]);

impl Fingerprint {
    pub const ZERO: Self = Self([0; 2]);

    pub fn of_test(test: usize) -> Self {
        Self::from_key(xxh3_128(&(test as u64).to_le_bytes()))
    }

    /// Stays the same when other tests come and go.
    pub fn of_test_named(name: &str) -> Self {
        Self::from_key(xxh3_128(name.as_bytes()))
    }

    pub fn from_key(key: u128) -> Self {
        Self([key.wrapping_as(), (key >> 64) as u64])
    }

    pub fn key(self) -> u128 {
        u128::from(self.0[0]) | u128::from(self.0[1]) << 64
    }

    pub fn times(self, count: u64) -> Self {
        Self(self.0.map(|sum| sum.wrapping_mul(count)))
    }

    /// As `times`, for a count that is not a part of a sum. No run counts to 2^48, but an imported file may say 2^63,
    /// which would leave one bit of each product.
    pub fn times_whole(self, count: u64) -> Self {
        self.times(if count >> 48 == 0 { count } else { xxh3_64(&count.to_le_bytes()) })
    }
}

impl Add for Fingerprint {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self([0, 1].map(|sum| self.0[sum].wrapping_add(other.0[sum])))
    }
}

impl Sub for Fingerprint {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self([0, 1].map(|sum| self.0[sum].wrapping_sub(other.0[sum])))
    }
}

impl AddAssign for Fingerprint {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The fingerprints of 64 columns.
#[derive(Clone)]
#[repr(align(64))]
pub struct WordSums([[u64; 64]; 2]);

impl WordSums {
    pub const ZERO: Self = Self([[0; 64]; 2]);

    pub fn iter(&self) -> impl Iterator<Item = Fingerprint> {
        self.0[0].iter().zip(&self.0[1]).map(|(&first, &second)| Fingerprint([first, second]))
    }

    pub fn add_one(&mut self, column: usize, weight: Fingerprint) {
        self.0.iter_mut().zip(weight.0).for_each(|(sums, weight)| sums[column] = sums[column].wrapping_add(weight));
    }

    /// Adds each weight to the columns whose bits its word has.
    #[allow(unsafe_code)]
    pub fn add(&mut self, words: &[(u64, Fingerprint)]) {
        #[cfg(target_arch = "x86_64")]
        if std::arch::is_x86_feature_detected!("avx512f") {
            // SAFETY: the processor has the instructions.
            return unsafe { self.add_with_masks(words) };
        }
        add_without_branches(self, words);
    }

    /// Each byte of a word is the mask of one addition, and all the sums stay in registers.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f")]
    fn add_with_masks(&mut self, words: &[(u64, Fingerprint)]) {
        use std::arch::x86_64::{__m512i, _mm512_mask_add_epi64, _mm512_set1_epi64};
        let mut sums: [[__m512i; 8]; 2] = bytemuck::cast(self.0);
        for (word, weight) in words {
            let weights = [_mm512_set1_epi64(weight.0[0].cast_signed()), _mm512_set1_epi64(weight.0[1].cast_signed())];
            for (byte, &mask) in bytemuck::bytes_of(word).iter().enumerate() {
                for (sums, weight) in sums.iter_mut().zip(weights) {
                    sums[byte] = _mm512_mask_add_epi64(sums[byte], mask, sums[byte], weight);
                }
            }
        }
        self.0 = bytemuck::cast(sums);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn add_without_branches(sums: &mut WordSums, words: &[(u64, Fingerprint)]) {
    /// For each four bits, those bits as masks.
    const MASKS: [[u64; 4]; 16] = {
        let (mut masks, mut at) = ([[0; 4]; 16], 0);
        while at < 64 {
            masks[at / 4][at % 4] = 0u64.wrapping_sub((at as u64 / 4) >> (at % 4) & 1);
            at += 1;
        }
        masks
    };
    for first_bit in (0..64).step_by(16) {
        let mut part = [[0u64; 16]; 2];
        for (word, weight) in words {
            for (sums, weight) in part.iter_mut().zip(weight.0) {
                for (nibble, sums) in sums.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                    let masks = &MASKS[(word >> first_bit >> (4 * nibble)).wrapping_as::<usize>() % 16];
                    (0..4).for_each(|bit| sums[bit] = sums[bit].wrapping_add(weight & masks[bit]));
                }
            }
        }
        for (sums, part) in sums.0.iter_mut().zip(part) {
            sums[first_bit..].iter_mut().zip(part).for_each(|(sum, part)| *sum = sum.wrapping_add(part));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_alike_on_every_processor() {
        let words: Vec<_> = (0..50).map(|at| (Fingerprint::of_test(at + 50).0[0], Fingerprint::of_test(at))).collect();
        let sum =
            |bit: u32| words.iter().fold(Fingerprint::ZERO, |sum, &(word, weight)| sum + weight.times(word >> bit & 1));
        for add in [WordSums::add, add_without_branches] {
            let mut sums = WordSums::ZERO;
            words.chunks(30).for_each(|words| add(&mut sums, words));
            assert!(sums.iter().eq((0..64).map(sum)));
        }
    }
}
