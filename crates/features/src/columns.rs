//! Chosen features, numbered as columns, and the reading of a test's row of them.
//!
//! Plain features come first. Then come the pairs of each factored type: by band, by row and by element.

use crate::MatrixRow;
use crate::band::{BAND, BandSets, Part};
use crate::bits::{Bits, Row, all_ones, extract};
use crate::dictionary::NONE;
use crate::index::Index;
use crate::keys::Keys;
use anyhow::Result;
use difa_model::SetCount;
use multiversion::multiversion;
use serde::{Deserialize, Serialize};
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

#[derive(Default, Deserialize, Serialize)]
pub struct BandColumns {
    /// By row, as far as any has a column: its position in the two lists below.
    positions: Vec<u32>,
    elements: Vec<Part>,
    first_columns: Vec<u32>,
    width: usize,
}

impl BandColumns {
    /// In order of row, then of element.
    pub fn push(&mut self, row: u32, element: usize, column: u32) {
        if self.positions.len() <= row as usize {
            self.positions.resize(row as usize, NONE);
            self.positions.push(self.elements.len() as u32);
            self.elements.push(Part::default());
            self.first_columns.push(column);
        }
        self.elements.last_mut().expect("the row is there").insert(element);
        self.width += 1;
    }

    #[inline(always)]
    fn of_row(&self, row: u32) -> Option<(&Part, u32)> {
        let position = *self.positions.get(row as usize)? as usize;
        Some((self.elements.get(position)?, self.first_columns[position]))
    }
}

/// A row's number, and a test's entries in it.
type Entries<'a> = (u32, &'a [SetCount]);

impl Columns {
    /// Those of the merged features of plain types that are to be kept.
    pub fn of_plain(merged_features: usize, keep: impl Fn(u32) -> bool) -> Self {
        let (mut plain, mut width) = (vec![NONE; merged_features], 0);
        for merged in (0..merged_features).filter(|&merged| keep(merged as u32)) {
            plain[merged] = width as u32;
            width += 1;
        }
        Self { plain, plain_width: width, factored: Vec::new(), width }
    }

    pub fn push_factored(&mut self, bands: Vec<BandColumns>) {
        self.width += bands.iter().map(|band| band.width).sum::<usize>();
        self.factored.push(bands);
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn has_pairs(&self) -> bool {
        self.width > self.plain_width
    }

    /// The columns to `keep`, numbered anew, and the old number of each.
    pub fn subset(&self, keep: impl Fn(u32) -> bool) -> (Self, Vec<u32>) {
        let mut kept: Vec<_> = (0..self.plain_width as u32).filter(|&column| keep(column)).collect();
        let keep_plain = |merged: u32| self.plain[merged as usize] != NONE && keep(self.plain[merged as usize]);
        let mut subset = Self::of_plain(self.plain.len(), keep_plain);
        let mut subset_of_band = |band: &BandColumns| {
            let mut subset = BandColumns::default();
            for row in 0..band.positions.len() as u32 {
                let Some((elements, first_column)) = band.of_row(row) else { continue };
                for (element, column) in all_ones(elements.0).zip(first_column..).filter(|&(_, column)| keep(column)) {
                    subset.push(row, element as usize, kept.len() as u32);
                    kept.push(column);
                }
            }
            subset
        };
        self.factored.iter().for_each(|bands| subset.push_factored(bands.iter().map(&mut subset_of_band).collect()));
        (subset, kept)
    }

    pub fn rows(&self, index: &Index, tests: &[usize]) -> Result<Vec<Row>> {
        index.map_tests("Reading features", tests, |test| self.row(index, test))
    }

    /// The columns that a test has, in no particular order.
    pub fn row(&self, index: &Index, test: usize) -> Result<Row> {
        let plain = index.plain_rows[test].clone().renumber(&self.plain, self.width);
        if !self.has_pairs() {
            return Ok(plain);
        }
        let mut bits = Bits::empty(self.width);
        plain.iter().for_each(|column| bits.insert(column));
        self.for_each_band(index, test, |band, sets, rows| insert_pairs(band, sets, rows, &mut bits))?;
        Ok(Row::of_bits(bits))
    }

    pub fn counts(&self, index: &Index, test: usize) -> Result<MatrixRow> {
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
        let mut sums = [0u64; BAND];
        self.for_each_band(index, test, |band, sets, rows| {
            for &(row, entries) in rows {
                let Some((elements, first_column)) = band.of_row(row) else { continue };
                for entry in entries {
                    let chosen = sets.part(sets.part_number(entry.set)).intersection(elements);
                    all_ones(chosen.0).for_each(|element| sums[element as usize] += entry.count);
                }
                let counts = all_ones(elements.0).map(|element| std::mem::take(&mut sums[element as usize]));
                cells.extend((first_column..).zip(counts).filter(|&(_, count)| count > 0));
            }
        })?;
        let (columns, counts) = cells.into_iter().unzip();
        Ok(MatrixRow { columns, counts })
    }

    /// Visits the bands in which a test may have a column, with its entries in order of row.
    fn for_each_band(
        &self,
        index: &Index,
        test: usize,
        mut visit: impl FnMut(&BandColumns, &BandSets, &[Entries]),
    ) -> Result<()> {
        for (elements, bands) in index.factored.iter().zip(&self.factored) {
            let touched = all_ones(elements.bands[test].0.iter().copied()).map(|band| band as usize);
            let mut touched = touched.filter(|&band| bands[band].width > 0).peekable();
            if touched.peek().is_none() {
                continue;
            }
            let (table, numbers) = (elements.table(index.source, test)?, &elements.numbers[test]);
            let rows = table.counts.chunk_by(|a, b| a.to == b.to);
            let mut rows: Vec<_> = rows.map(|entries| (numbers[entries[0].to as usize], entries)).collect();
            rows.sort_unstable_by_key(|&(row, _)| row);
            let mut sets = BandSets::default();
            for band in touched {
                sets.clear();
                sets.add(&table.sets, numbers, band);
                visit(&bands[band], &sets, &rows);
            }
        }
        Ok(())
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+bmi2+popcnt", "x86_64+avx2+bmi2+popcnt"))]
fn insert_pairs(band: &BandColumns, sets: &BandSets, rows: &[Entries], bits: &mut Bits) {
    for &(row, entries) in rows {
        let Some((elements, mut column)) = band.of_row(row) else { continue };
        let union =
            entries.iter().fold(Part::default(), |union, entry| union.union(sets.part(sets.part_number(entry.set))));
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
