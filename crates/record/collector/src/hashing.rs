//! The hash function of the tables of sets and of their counts.

/// Its high bits depend on all of the key's.
#[inline(always)]
pub fn spread(key: impl Into<u64>) -> u64 {
    key.into().wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
