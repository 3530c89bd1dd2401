//! A column's fingerprint is the sum, over the tests, of a pseudo-random number for the test times its count.
//!
//! Sums can be taken in any order and in any grouping, which is what lets sets stand in for their pairs. Two different
//! columns of counts below 2^32 collide with a chance of at most 2^-97.

use crate::bits::ones;
use std::num::Wrapping;
use xxhash_rust::xxh3::xxh3_128;

pub type Fingerprint = Wrapping<u128>;

pub const ZERO: Fingerprint = Wrapping(0);

pub fn of_test(test: usize) -> Fingerprint {
    Wrapping(xxh3_128(&(test as u64).to_le_bytes()))
}

pub fn times(fingerprint: Fingerprint, count: u64) -> Fingerprint {
    fingerprint * Wrapping(u128::from(count))
}

/// Steps from one word to the next in a sequence of weighted words, where `total` is the weight of those so far.
///
/// A bit's sum loses the total when it turns on and gains it when it turns off. So after a last step to zero it is the
/// weight of the words that had the bit, and only bits that changed cost anything.
#[inline(always)]
pub fn flip(sums: &mut [Fingerprint; 64], old: u64, new: u64, total: Fingerprint) {
    let changes = [total, -total];
    for bit in ones(old ^ new) {
        sums[bit % 64] += changes[(new >> bit & 1) as usize];
    }
}
