//! The fingerprint of every pair of `ifp` or `slicep`, from the factored tables.
//!
//! Tests are taken in batches and their entries sorted by row, so that a row's sums are fetched from memory once a
//! batch. A row's sets are much alike, so each run of equal words in them is added as one.

use crate::band::{BAND, BandSets, Part, WORDS};
use crate::dictionary::NONE;
use crate::fingerprint::{Fingerprint, WordSums};
use crate::index::Elements;
use crate::source::{Progress, Source};
use anyhow::Result;
use difa_model::Factored;
use multiversion::multiversion;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Mutex;

const BATCH_TESTS: usize = 16;

/// Hands the sums of each band to `finish`, in order. The suite is read as often as `max_bytes` demands.
pub fn for_each_band(
    source: &dyn Source,
    elements: &Elements,
    max_bytes: u64,
    mut finish: impl FnMut(BandSums),
) -> Result<()> {
    let band_bytes = (elements.count * BAND * size_of::<Fingerprint>()).max(1) as u64;
    let bands_a_pass = (max_bytes / band_bytes).max(1) as usize;
    let bands = elements.band_count();
    let pass = |first: usize| {
        let bands = first..bands.min(first + bands_a_pass);
        let touches = |&test: &usize| bands.clone().any(|band| elements.bands[test].contains(band as u32));
        ((0..source.test_count()).filter(touches).collect::<Vec<_>>(), bands)
    };
    let passes: Vec<_> = (0..bands).step_by(bands_a_pass).map(pass).collect();
    let work = format!("Merging {}", elements.kind);
    let progress = Progress::new(source, &work, passes.iter().map(|(tests, _)| tests.len()).sum());
    for (tests, bands) in passes {
        sum_bands(source, elements, &tests, bands, &progress)?.into_iter().for_each(&mut finish);
    }
    Ok(())
}

fn sum_bands(
    source: &dyn Source,
    elements: &Elements,
    tests: &[usize],
    bands: Range<usize>,
    progress: &Progress,
) -> Result<Vec<BandSums>> {
    let mut sums: Vec<_> = bands.map(|band| BandSums::new(band, elements.count)).collect();
    let spare_sets = Mutex::new(Vec::<BandSets>::new());
    let spare_sets = || spare_sets.lock().expect("no summer panicked");
    let mut batches = tests.chunks(BATCH_TESTS).map(|tests| Batch::read(source, elements, tests));
    let mut next = batches.next();
    while let Some(batch) = next.transpose()? {
        let add_to_band = |sums: &mut BandSums| {
            let mut sets = spare_sets().pop().unwrap_or_default();
            sums.add(&batch, elements, &mut sets);
            spare_sets().push(sets);
        };
        (_, next) = rayon::join(|| sums.par_iter_mut().with_max_len(1).for_each(add_to_band), || batches.next());
        progress.advance(batch.tables.len());
    }
    Ok(sums)
}

struct Batch {
    tables: Vec<(usize, Factored)>,
    /// Each row that has entries, and where they end.
    rows: Vec<(u32, u32)>,
    longest_row: usize,
    /// By entry, numbered through all the tables.
    sets: Vec<u32>,
    /// By entry.
    weights: Vec<Fingerprint>,
}

impl Batch {
    fn read(source: &dyn Source, elements: &Elements, tests: &[usize]) -> Result<Self> {
        let tables: Vec<_> =
            tests.par_iter().map(|&test| Ok((test, elements.table(source, test)?))).collect::<Result<_>>()?;
        let mut next_entry = vec![0u32; elements.count];
        for (test, table) in &tables {
            let rows = table.counts.iter().map(|entry| elements.numbers[*test][entry.to as usize]);
            rows.filter(|&row| row != NONE).for_each(|row| next_entry[row as usize] += 1);
        }
        let longest_row = next_entry.iter().max().map_or(0, |&entries| entries as usize);
        let (mut rows, mut end) = (Vec::new(), 0);
        for (row, next) in next_entry.iter_mut().enumerate().filter(|(_, entries)| **entries > 0) {
            end += std::mem::replace(next, end);
            rows.push((row as u32, end));
        }
        let (mut sets, mut weights) = (vec![0; end as usize], vec![Fingerprint::ZERO; end as usize]);
        let mut first_set = 0;
        for (at, (test, table)) in tables.iter().enumerate() {
            let (numbers, weight) = (&elements.numbers[*test], Fingerprint::of_test(*test));
            let place = |entry: &difa_model::SetCount| {
                if let Some(next) = next_entry.get_mut(numbers[entry.to as usize] as usize) {
                    sets[*next as usize] = first_set + entry.set;
                    weights[*next as usize] = weight.times(entry.count);
                    *next += 1;
                }
            };
            // A row's sets tend to grow through a test, so going back and forth makes longer runs.
            if at % 2 == 0 {
                table.counts.iter().for_each(place);
            } else {
                table.counts.iter().rev().for_each(place);
            }
            first_set += table.sets.set_count() as u32;
        }
        Ok(Self { tables, rows, longest_row, sets, weights })
    }
}

pub struct BandSums {
    band: usize,
    rows: Vec<RowSums>,
}

type RowSums = [Option<Box<WordSums>>; WORDS];

impl BandSums {
    fn new(band: usize, rows: usize) -> Self {
        Self { band, rows: vec![RowSums::default(); rows] }
    }

    fn add(&mut self, batch: &Batch, elements: &Elements, sets: &mut BandSets) {
        let touches = |test: usize| elements.bands[test].contains(self.band as u32);
        if !batch.tables.iter().any(|(test, _)| touches(*test)) {
            return;
        }
        sets.clear();
        for (test, table) in &batch.tables {
            if touches(*test) {
                sets.add(&table.sets, &elements.numbers[*test], self.band);
            } else {
                sets.add_empty(&table.sets);
            }
        }
        add_entries(&mut self.rows, batch, sets);
    }

    /// Visits each pair that some test has, by row and then by element of the band.
    pub fn for_each_pair(self, mut visit: impl FnMut(u32, usize, Fingerprint)) {
        for (row, sums) in (0..).zip(self.rows) {
            for (word, sums) in sums.iter().enumerate().filter_map(|(word, sums)| Some((word, sums.as_ref()?))) {
                let pairs = sums.iter().enumerate().filter(|&(_, sum)| sum != Fingerprint::ZERO);
                pairs.for_each(|(bit, sum)| visit(row, 64 * word + bit, sum));
            }
        }
    }
}

/// Whether an entry starts a run cannot be predicted, so the loops write each one and then decide whether to keep it.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn add_entries(rows: &mut [RowSums], batch: &Batch, sets: &BandSets) {
    // Each run is kept with the total weight before it.
    let mut runs = vec![(0u32, Fingerprint::ZERO); batch.longest_row + 1];
    let mut parts = Vec::new();
    let mut words = vec![(0u64, Fingerprint::ZERO); batch.longest_row + 1];
    let mut start = 0;
    for &(row, end) in &batch.rows {
        let entries = std::mem::replace(&mut start, end as usize)..end as usize;
        let (mut run_count, mut last, mut total) = (0, 0, Fingerprint::ZERO);
        for (&set, &weight) in batch.sets[entries.clone()].iter().zip(&batch.weights[entries]) {
            let part = sets.part_number(set);
            runs[run_count] = (part, total);
            run_count += usize::from(part != last);
            (last, total) = (part, total + weight);
        }
        if run_count == 0 {
            continue;
        }
        parts.clear();
        parts.extend(runs[..run_count].iter().map(|&(part, _)| *sets.part(part)));
        let union = parts.iter().fold(Part::default(), |union, part| union.union(part));
        for (at, sums) in rows[row as usize].iter_mut().enumerate().filter(|(at, _)| union.0[*at] != 0) {
            let (mut word_count, mut last) = (0, 0);
            for (part, &(_, before)) in parts.iter().zip(&runs) {
                words[word_count] = (part.0[at], before);
                word_count += usize::from(std::mem::replace(&mut last, part.0[at]) != part.0[at]);
            }
            let mut after = total;
            for (_, weight) in words[..word_count].iter_mut().rev() {
                (*weight, after) = (after - *weight, *weight);
            }
            sums.get_or_insert_with(|| Box::new(WordSums::ZERO)).add(&words[..word_count]);
        }
    }
}
