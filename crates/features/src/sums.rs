//! The fingerprint of every pair of `ifp` or `slicep`, from the factored tables.
//!
//! A row's sets, test after test, are one sequence of weighted bit sets, summed by [`fingerprint::flip`]. Tests are
//! taken in batches and their entries sorted by row, so that a row's sums are fetched from memory once a batch.

use crate::band::{BAND, BandSets, Part, WORDS};
use crate::bits::ones;
use crate::fingerprint::{self, Fingerprint, ZERO};
use crate::index::{Elements, NONE};
use crate::source::{Progress, Source};
use anyhow::Result;
use difa_model::{Factored, ProfileType};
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
    let work = if elements.kind == ProfileType::Ifp { "Merging ifp" } else { "Merging slicep" };
    let progress = Progress::new(source, work, passes.iter().map(|(tests, _)| tests.len()).sum());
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
        let (mut rows, mut end) = (Vec::new(), 0);
        for (row, next) in next_entry.iter_mut().enumerate().filter(|(_, entries)| **entries > 0) {
            end += std::mem::replace(next, end);
            rows.push((row as u32, end));
        }
        let (mut sets, mut weights) = (vec![0; end as usize], vec![ZERO; end as usize]);
        let mut first_set = 0;
        for (at, (test, table)) in tables.iter().enumerate() {
            let (numbers, weight) = (&elements.numbers[*test], fingerprint::of_test(*test));
            let place = |entry: &difa_model::SetCount| {
                if let Some(next) = next_entry.get_mut(numbers[entry.to as usize] as usize) {
                    sets[*next as usize] = first_set + entry.set;
                    weights[*next as usize] = fingerprint::times(weight, entry.count);
                    *next += 1;
                }
            };
            // A row's sets tend to grow through a test, so going back and forth flips fewer bits.
            if at % 2 == 0 {
                table.counts.iter().for_each(place);
            } else {
                table.counts.iter().rev().for_each(place);
            }
            first_set += table.sets.set_count() as u32;
        }
        Ok(Self { tables, rows, sets, weights })
    }
}

pub struct BandSums {
    band: usize,
    rows: Vec<Option<Box<RowSums>>>,
}

#[derive(Default)]
struct RowSums {
    last: Part,
    total: Fingerprint,
    words: [Option<Box<[Fingerprint; 64]>>; WORDS],
}

impl BandSums {
    fn new(band: usize, rows: usize) -> Self {
        Self { band, rows: std::iter::repeat_with(|| None).take(rows).collect() }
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
        for (row, mut sums) in (0..).zip(self.rows).filter_map(|(row, sums)| Some((row, sums?))) {
            sums.step_to(&Part::default());
            for (word, sums) in sums.words.iter().enumerate().filter_map(|(word, sums)| Some((word, sums.as_ref()?))) {
                let pairs = sums.iter().enumerate().filter(|(_, sum)| **sum != ZERO);
                pairs.for_each(|(bit, &sum)| visit(row, 64 * word + bit, sum));
            }
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+bmi1+bmi2", "x86_64+avx2+bmi1+bmi2"))]
fn add_entries(rows: &mut [Option<Box<RowSums>>], batch: &Batch, sets: &BandSets) {
    let mut start = 0;
    for &(row, end) in &batch.rows {
        let entries = std::mem::replace(&mut start, end as usize)..end as usize;
        let mut last_part = 0;
        for (&set, &weight) in batch.sets[entries.clone()].iter().zip(&batch.weights[entries]) {
            let part = sets.part_number(set);
            if part != 0 {
                let sums = rows[row as usize].get_or_insert_default();
                if std::mem::replace(&mut last_part, part) != part {
                    sums.step_to(sets.part(part));
                }
                sums.total += weight;
            }
        }
    }
}

impl RowSums {
    #[inline(always)]
    fn step_to(&mut self, part: &Part) {
        let changed =
            (0..WORDS).fold(0, |changed, word| changed | u64::from(self.last.0[word] != part.0[word]) << word);
        for word in ones(changed) {
            let sums = self.words[word].get_or_insert_with(|| Box::new([ZERO; 64]));
            fingerprint::flip(sums, self.last.0[word], part.0[word], self.total);
        }
        self.last = *part;
    }
}
