//! Hints to the processor. A read from memory takes as long as twenty that are under way together.

const LINE_BYTES: usize = 64;

/// Starts to fetch the beginning of an item, which need not exist.
#[inline(always)]
pub fn item<T>(items: &[T], index: usize) {
    branches::prefetch_read_data::<_, 0>(items.as_ptr().wrapping_add(index));
}

#[inline(always)]
pub fn all<T>(items: &[T]) {
    lines(items, size_of_val(items).div_ceil(LINE_BYTES));
}

/// Starts to fetch this many cache lines from the start of a list, which need not be so long.
#[inline(always)]
pub fn lines<T>(items: &[T], count: usize) {
    for line in 0..count {
        branches::prefetch_read_data::<_, 0>(items.as_ptr().wrapping_byte_add(line * LINE_BYTES));
    }
}
