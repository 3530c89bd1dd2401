//! The fingerprint of every pair of `ifp` or `slicep`, in as few passes over the tables as the memory allows.
//!
//! A pass starts on many bands, and whenever their sums outgrow the memory it leaves the last band to the next pass.

use crate::band::{BAND, WORDS};
use crate::band_sums::{BandSums, Gathered, Sorted};
use crate::dictionary::ensure_numbers_for;
use crate::elements::{Elements, TestElements};
use crate::fingerprint::Fingerprint;
use crate::source::{Progress, Source};
use crate::split::split;
use anyhow::Result;
use az::SaturatingAs;
use difa_model::Factored;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

/// A pass starts on bands that would take this many times its memory if every pair were counted.
const OVERBOOKING: u64 = 4;
/// A band gathers cells until they take this part of what its sums may.
const GATHERED_PART: u64 = 12;

/// A table whose counts are added with a weight.
pub struct Term<'a> {
    pub elements: &'a TestElements,
    pub weight: Fingerprint,
    pub read: Box<dyn Fn() -> Result<Factored> + Sync + 'a>,
}

/// Hands the sums of each band to `finish`, in order. `start` may add to each pass before its tables are read.
pub fn for_each_band(
    source: &dyn Source,
    elements: &Elements,
    terms: &[Term],
    max_bytes: u64,
    start: impl Fn(&mut Pass) -> Result<()>,
    mut finish: impl FnMut(&BandSums) -> Result<()> + Send,
) -> Result<()> {
    let (rows, work) = (elements.keys.len(), format!("Merging {}", elements.kind));
    ensure_numbers_for(rows * WORDS)?;
    let mut first = 0;
    while first < rows.div_ceil(BAND) {
        let mut pass = Pass::new(first, rows, max_bytes);
        start(&mut pass)?;
        let progress = Progress::new(source, &work, terms.len() + 1);
        terms.par_iter().try_for_each(|term| pass.add_term(term).inspect(|()| progress.advance(1)))?;
        first = pass.bands().end;
        pass.finish(&mut finish)?;
    }
    Ok(())
}

pub struct Pass {
    first: usize,
    /// It falls as bands are given up.
    end: AtomicUsize,
    bands: Vec<Band>,
    max_bytes: u64,
    max_gathered_bytes: u64,
    /// For each thread that is adding cells.
    spares: Mutex<Vec<(Gathered, Sorted)>>,
}

/// Once it is given up, it holds nothing. One thread gathers while another adds.
struct Band {
    gathered: Mutex<Option<Gathered>>,
    sums: Mutex<Option<BandSums>>,
    gathered_bytes: AtomicU64,
    sums_bytes: AtomicU64,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no summer panicked")
}

impl Pass {
    fn new(first: usize, rows: usize, max_bytes: u64) -> Self {
        let most_bands = (max_bytes.saturating_mul(OVERBOOKING) / BandSums::most_bytes(rows)).max(1).saturating_as();
        let end = rows.div_ceil(BAND).min(first.saturating_add(most_bands));
        let band = |_| Band {
            gathered: Some(Gathered::default()).into(),
            sums: Some(BandSums::new(rows)).into(),
            gathered_bytes: 0.into(),
            sums_bytes: 0.into(),
        };
        let (bands, max_gathered_bytes) =
            ((first..end).map(band).collect(), BandSums::most_bytes(rows) / GATHERED_PART);
        Self { first, end: end.into(), bands, max_bytes, max_gathered_bytes, spares: Mutex::default() }
    }

    pub fn bands(&self) -> Range<usize> {
        self.first..self.end.load(Relaxed)
    }

    /// Adds weights to pairs of a row and an element. Those in other bands are passed over.
    pub fn add_pairs(&mut self, pairs: impl Iterator<Item = (u32, u32, Fingerprint)>) {
        let mut sums: Vec<_> = self.bands.iter().map(|band| lock(&band.sums)).collect();
        pairs.for_each(|(row, element, weight)| {
            let band = (element as usize / BAND).wrapping_sub(self.first);
            if let Some(sums) = sums.get_mut(band).and_then(|sums| sums.as_mut()) {
                sums.add_pair(row, element as usize % BAND, weight);
            }
        });
        for (band, sums) in self.bands.iter().zip(sums) {
            band.sums_bytes.store(sums.as_ref().map_or(0, BandSums::bytes), Relaxed);
        }
        self.keep_within_memory();
    }

    fn add_term(&self, term: &Term) -> Result<()> {
        let bands: Vec<_> = term.elements.bands().filter(|band| self.bands().contains(band)).collect();
        if bands.is_empty() {
            return Ok(());
        }
        split(&(term.read)()?, term.elements, &bands, |band, table| {
            let band = &self.bands[band - self.first];
            let mut guard = lock(&band.gathered);
            let Some(gathered) = guard.as_mut() else { return };
            gathered.add(table, term.weight);
            band.gathered_bytes.fetch_max(gathered.bytes(), Relaxed);
            if gathered.bytes() >= self.max_gathered_bytes {
                let (spare, mut sorted) = lock(&self.spares).pop().unwrap_or_default();
                let mut full = std::mem::replace(gathered, spare);
                drop(guard);
                if let Some(sums) = lock(&band.sums).as_mut() {
                    sums.add(&mut full, &mut sorted);
                    band.sums_bytes.store(sums.bytes(), Relaxed);
                    lock(&self.spares).push((full, sorted));
                }
                self.keep_within_memory();
            }
        })?;
        self.keep_within_memory();
        Ok(())
    }

    fn keep_within_memory(&self) {
        let bytes = |band: &Band| band.gathered_bytes.load(Relaxed) + band.sums_bytes.load(Relaxed);
        let without_last = |end: usize| {
            let bands = &self.bands[..end - self.first];
            (bands.len() > 1 && bands.iter().map(bytes).sum::<u64>() > self.max_bytes).then_some(end - 1)
        };
        while let Ok(end) = self.end.fetch_update(Relaxed, Relaxed, without_last) {
            let band = &self.bands[end - 1 - self.first];
            *lock(&band.gathered) = None;
            *lock(&band.sums) = None;
        }
    }

    fn finish(self, finish: &mut (impl FnMut(&BandSums) -> Result<()> + Send)) -> Result<()> {
        let mut sorted = lock(&self.spares).pop().unwrap_or_default().1;
        let mut complete = self.bands.into_iter().map_while(|band| {
            let mut sums = lock(&band.sums).take()?;
            sums.add(&mut lock(&band.gathered).take()?, &mut sorted);
            Some(sums)
        });
        let mut next = complete.next();
        while let Some(sums) = next {
            let finished;
            (finished, next) = rayon::join(|| finish(&sums), || complete.next());
            finished?;
        }
        Ok(())
    }
}
