//! Sets of columns.

use crate::dictionary::NONE;
use az::{StrictAs, WrappingAs};
use multiversion::multiversion;

/// The positions of a word's set bits, ascending.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// The positions of the set bits of consecutive words, ascending.
#[inline(always)]
pub fn all_ones(words: impl IntoIterator<Item = u64>) -> impl Iterator<Item = u32> {
    words.into_iter().zip(0u32..).flat_map(|(word, at)| ones(word).map(move |bit| at * 64 + bit.strict_as::<u32>()))
}

/// The bits of `word` that are under `mask`, moved together to the low end.
#[inline(always)]
#[allow(unsafe_code)]
pub fn extract(word: u64, mask: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("bmi2") {
        // SAFETY: the processor has the instruction.
        return unsafe { std::arch::x86_64::_pext_u64(word, mask) };
    }
    ones(word & mask).fold(0, |packed, bit| packed | 1 << (mask & ((1 << bit) - 1)).count_ones())
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bits(pub Vec<u64>);

impl Bits {
    pub fn empty(width: usize) -> Self {
        Self(vec![0; width.div_ceil(64)])
    }

    pub fn full(width: usize) -> Self {
        let last = (!width.is_multiple_of(64)).then(|| (1 << (width % 64)) - 1);
        Self(std::iter::repeat_n(u64::MAX, width / 64).chain(last).collect())
    }

    pub fn of(width: usize, has: impl Fn(u32) -> bool) -> Self {
        let mut bits = Self::empty(width);
        (0..width.strict_as()).filter(|&column| has(column)).for_each(|column| bits.insert(column));
        bits
    }

    pub fn contains(&self, column: u32) -> bool {
        self.0[column as usize / 64] >> (column % 64) & 1 != 0
    }

    pub fn insert(&mut self, column: u32) {
        self.0[column as usize / 64] |= 1 << (column % 64);
    }

    pub fn remove(&mut self, column: u32) {
        self.0[column as usize / 64] &= !(1 << (column % 64));
    }

    /// Inserts `first + bit` for each bit of `word`.
    #[inline(always)]
    pub fn insert_word(&mut self, first: u32, word: u64) {
        let (at, shifted) = (first as usize / 64, u128::from(word) << (first % 64));
        self.0[at] |= shifted.wrapping_as::<u64>();
        if let Some(next) = self.0.get_mut(at + 1) {
            *next |= (shifted >> 64) as u64;
        }
    }

    /// How many columns of `row` are here.
    pub fn count_common(&self, row: &Row) -> u64 {
        match row {
            Row::List(columns) => columns.iter().map(|&column| u64::from(self.contains(column))).sum(),
            Row::Bits(bits) => count_common(&self.0, &bits.0),
        }
    }

    /// The columns of `row` that are here.
    pub fn common(&self, row: &Row) -> Vec<u32> {
        match row {
            Row::List(columns) => columns.iter().copied().filter(|&column| self.contains(column)).collect(),
            Row::Bits(bits) => all_ones(self.0.iter().zip(&bits.0).map(|(ours, theirs)| ours & theirs)).collect(),
        }
    }

    /// Removes the columns of `row`, and says how many were here.
    pub fn take(&mut self, row: &Row) -> u64 {
        let taken = self.count_common(row);
        match row {
            Row::List(columns) => columns.iter().for_each(|&column| self.remove(column)),
            Row::Bits(bits) => self.0.iter_mut().zip(&bits.0).for_each(|(ours, theirs)| *ours &= !theirs),
        }
        taken
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vpopcntdq+popcnt", "x86_64+avx2+popcnt"))]
fn count_common(left: &[u64], right: &[u64]) -> u64 {
    left.iter().zip(right).map(|(left, right)| u64::from((left & right).count_ones())).sum()
}

/// One test's columns, in whichever form is smaller.
#[derive(Clone, Debug, PartialEq)]
pub enum Row {
    List(Vec<u32>),
    Bits(Bits),
}

impl Default for Row {
    fn default() -> Self {
        Self::List(Vec::new())
    }
}

impl Row {
    pub fn bytes_for(cells: u64, width: usize) -> u64 {
        (4 * cells).min(width.div_ceil(8) as u64)
    }

    /// From distinct columns below `width`. If it stays a list, they stay in their order.
    pub fn of_list(mut columns: Vec<u32>, width: usize) -> Self {
        if 32 * columns.len() <= width {
            columns.shrink_to_fit();
            return Self::List(columns);
        }
        let mut bits = Bits::empty(width);
        columns.into_iter().for_each(|column| bits.insert(column));
        Self::Bits(bits)
    }

    pub fn of_bits(bits: Bits) -> Self {
        let width = 64 * bits.0.len();
        let row = Self::Bits(bits);
        if 32 * row.len() <= width as u64 { Self::of_list(row.iter().collect(), width) } else { row }
    }

    /// Drops the columns whose new number is [`NONE`].
    pub fn renumber(self, numbers: &[u32], width: usize) -> Self {
        let mut columns = match self {
            Self::List(columns) => columns,
            Self::Bits(bits) => all_ones(bits.0).collect(),
        };
        columns.iter_mut().for_each(|column| *column = numbers[*column as usize]);
        columns.retain(|&column| column != NONE);
        Self::of_list(columns, width)
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::List(columns) => columns.len() as u64,
            Self::Bits(bits) => count_common(&bits.0, &bits.0),
        }
    }

    pub fn bytes(&self) -> u64 {
        match self {
            Self::List(columns) => 4 * columns.len() as u64,
            Self::Bits(bits) => 8 * bits.0.len() as u64,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        let (columns, words): (&[u32], &[u64]) = match self {
            Self::List(columns) => (columns, &[]),
            Self::Bits(bits) => (&[], &bits.0),
        };
        columns.iter().copied().chain(all_ones(words.iter().copied()))
    }
}

/// Some of the columns, numbered anew in their order.
pub struct Subset {
    kept: Bits,
    /// By word of `kept`: the new number of its first column.
    firsts: Vec<u32>,
    width: usize,
}

impl Subset {
    pub fn new(kept: Bits) -> Self {
        let mut width = 0;
        let first = |word: &u64| {
            width += word.count_ones();
            width - word.count_ones()
        };
        Self { firsts: kept.0.iter().map(first).collect(), kept, width: width as usize }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The old numbers, ascending.
    pub fn columns(&self) -> impl Iterator<Item = u32> {
        all_ones(self.kept.0.iter().copied())
    }

    pub fn count_in(&self, row: &Row) -> u64 {
        self.kept.count_common(row)
    }

    pub fn of(&self, row: &Row) -> Row {
        let renumber = |column: u32| {
            let at = column as usize / 64;
            self.firsts[at] + (self.kept.0[at] & ((1 << (column % 64)) - 1)).count_ones()
        };
        match row {
            Row::List(_) => Row::of_list(self.kept.common(row).into_iter().map(renumber).collect(), self.width),
            Row::Bits(bits) => Row::of_bits(extract_all(bits, self)),
        }
    }
}

#[multiversion(targets("x86_64+bmi2+popcnt"))]
fn extract_all(bits: &Bits, subset: &Subset) -> Bits {
    let mut extracted = Bits::empty(subset.width);
    for ((&word, &kept), &first) in bits.0.iter().zip(&subset.kept.0).zip(&subset.firsts) {
        if word & kept != 0 {
            extracted.insert_word(first, extract(word, kept));
        }
    }
    extracted
}
