//! Chosen features, numbered as columns, and the reading of a test's row of them.
//!
//! Plain features come first. Then come the pairs of each factored type: by band, by row and by element.

use crate::MatrixRow;
use crate::band::{BAND, Part};
use crate::band_columns::BandColumns;
use crate::bits::{Bits, Row, all_ones, extract, ones};
use crate::dictionary::NONE;
use crate::index::Index;
use crate::keys::Keys;
use crate::split::{BandTable, split};
use anyhow::Result;
use az::StrictAs;
use multiversion::multiversion;
use xxhash_rust::xxh3::xxh3_64;

/// Whether a column is in the uniform sample of `share` of all columns. The seed plays no part.
pub fn is_sampled(column: u32, share: f64) -> bool {
    share >= 1.0 || (xxh3_64(&column.to_le_bytes()) as f64) < share * u64::MAX as f64
}

pub struct Columns {
    /// By merged feature of a plain type.
    plain: Vec<u32>,
    plain_width: usize,
    /// As [`Index::factored`], then by band.
    factored: Vec<Vec<BandColumns>>,
    width: usize,
}

/// A position in [`Index::factored`], and a band of that type.
type BandId = (usize, usize);

impl Columns {
    /// Those of the merged features of plain types that are to be kept.
    pub fn of_plain(merged_features: usize, keep: impl Fn(u32) -> bool) -> Self {
        let (mut plain, mut width) = (vec![NONE; merged_features], 0);
        for (merged, column) in (0..merged_features.strict_as()).filter(|&merged| keep(merged)).zip(0..) {
            plain[merged as usize] = column;
            width += 1;
        }
        Self { plain, plain_width: width, factored: Vec::new(), width }
    }

    pub fn push_factored(&mut self, bands: Vec<BandColumns>) {
        self.width += bands.iter().map(BandColumns::width).sum::<usize>();
        self.factored.push(bands);
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn has_pairs(&self) -> bool {
        self.width > self.plain_width
    }

    /// The columns to `keep`, numbered anew in their order.
    pub fn subset(&self, keep: impl Fn(u32) -> bool) -> Self {
        let keep_plain = |merged: u32| self.plain[merged as usize] != NONE && keep(self.plain[merged as usize]);
        let mut subset = Self::of_plain(self.plain.len(), keep_plain);
        let mut numbers = subset.width.strict_as::<u32>()..;
        for bands in &self.factored {
            let mut renumber = |column| if keep(column) { numbers.next() } else { None };
            subset.push_factored(bands.iter().map(|band| band.subset(&mut renumber)).collect());
        }
        subset
    }

    /// The columns that a test has, in no particular order.
    pub fn row(&self, index: &Index, test: usize) -> Result<Row> {
        self.row_while(index, test, |_, _| {})
    }

    pub fn counts(&self, index: &Index, test: usize) -> Result<MatrixRow> {
        let mut counts = self.plain_counts(index, test)?;
        self.for_each_band(index, test, |band, table| push_counts(self.band(band), table, &mut counts))?;
        Ok(counts)
    }

    /// [`Self::row`], and the counts of a `subset`, from one reading of the tables.
    pub fn row_and_counts(&self, subset: &Self, index: &Index, test: usize) -> Result<(Row, MatrixRow)> {
        let mut counts = subset.plain_counts(index, test)?;
        let row = self.row_while(index, test, |band, table| push_counts(subset.band(band), table, &mut counts))?;
        Ok((row, counts))
    }

    fn row_while(&self, index: &Index, test: usize, mut also: impl FnMut(BandId, &BandTable)) -> Result<Row> {
        let plain = index.plain_rows[test].clone().renumber(&self.plain, self.width);
        if !self.has_pairs() {
            return Ok(plain);
        }
        let mut bits = Bits::empty(self.width);
        plain.iter().for_each(|column| bits.insert(column));
        self.for_each_band(index, test, |band, table| {
            insert_pairs(self.band(band), table, &mut bits);
            also(band, table);
        })?;
        Ok(Row::of_bits(bits))
    }

    fn plain_counts(&self, index: &Index, test: usize) -> Result<MatrixRow> {
        let mut cells = Vec::new();
        if self.plain_width > 0 {
            let profile = index.source.profile(test, index.plain_types)?;
            let keys = Keys::of(&profile.names);
            let column = |number: u32| self.plain.get(index.plain_columns[number as usize] as usize).copied();
            for (key, count) in index.plain_types.iter().flat_map(|kind| keys.features(&profile, kind)) {
                let column = index.plain_numbers.get(key).and_then(column);
                cells.extend(column.filter(|&column| column != NONE).map(|column| (column, count)));
            }
            cells.sort_unstable();
        }
        let (columns, counts) = cells.into_iter().unzip();
        Ok(MatrixRow { columns, counts })
    }

    fn band(&self, (of_type, band): BandId) -> &BandColumns {
        &self.factored[of_type][band]
    }

    /// Visits the bands in which a test may have a column, in order.
    fn for_each_band(&self, index: &Index, test: usize, mut visit: impl FnMut(BandId, &BandTable)) -> Result<()> {
        for (of_type, elements) in index.factored.iter().enumerate() {
            let own = &elements.by_test[test];
            let touched: Vec<_> = own.bands().filter(|&band| self.band((of_type, band)).width() > 0).collect();
            if !touched.is_empty() {
                let table = index.source.factored(test, elements.kind)?;
                split(&table, own, &touched, |band, table| visit((of_type, band), table))?;
            }
        }
        Ok(())
    }
}

fn push_counts(band: &BandColumns, table: &BandTable, counts: &mut MatrixRow) {
    let mut sums = [0u64; BAND];
    for (row, cells) in table.rows() {
        let Some((elements, first_column)) = band.of_row(row) else { continue };
        for (word, &chosen) in elements.0.iter().enumerate().filter(|(_, chosen)| **chosen != 0) {
            for cell in cells {
                let bits = ones(table.parts[cell.part as usize].0[word] & chosen);
                bits.for_each(|bit| sums[64 * word + bit] += cell.count);
            }
        }
        let of_row = all_ones(elements.0).map(|element| std::mem::take(&mut sums[element as usize]));
        for (column, count) in (first_column..).zip(of_row).filter(|&(_, count)| count > 0) {
            counts.columns.push(column);
            counts.counts.push(count);
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+bmi2+popcnt", "x86_64+avx2+bmi2+popcnt"))]
fn insert_pairs(band: &BandColumns, table: &BandTable, bits: &mut Bits) {
    for (row, cells) in table.rows() {
        let Some((elements, mut column)) = band.of_row(row) else { continue };
        let union = cells.iter().fold(Part::default(), |union, cell| union.union(&table.parts[cell.part as usize]));
        if union.intersection(elements).is_empty() {
            continue;
        }
        for (&word, &chosen) in union.0.iter().zip(&elements.0) {
            if word & chosen != 0 {
                bits.insert_word(column, extract(word, chosen));
            }
            column += chosen.count_ones();
        }
    }
}
