//! Splits a test's factored table into bands.
//!
//! The unions are replayed for 16 bands at once, with a set as the numbers of its 16 parts. A union mostly adds an
//! element or two, and a row's sets are much alike, so one vector comparison leaves work in only a few of the bands.

use crate::band::{BAND, Part, Parts};
use crate::bits::ones;
use crate::dictionary::NONE;
use crate::elements::TestElements;
use anyhow::{Result, ensure};
use az::StrictAs;
use difa_model::{Factored, SetCount, SetTable};
use multiversion::multiversion;
use std::cell::RefCell;

const LANES: usize = 16;
/// Sets are fetched from memory this many at a time, as a loop that branches on each would wait for each.
const FETCHED: usize = 128;

/// A table within one band.
pub struct BandTable<'a> {
    pub parts: &'a [Part],
    /// In order of row. No cell has the empty part.
    pub cells: &'a [Cell],
}

/// A count for the pairs of a row with each element of a part.
#[derive(Clone, Copy)]
pub struct Cell {
    pub row: u32,
    pub part: u32,
    pub count: u64,
}

impl BandTable<'_> {
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = (u32, &[Cell])> {
        self.cells.chunk_by(|a, b| a.row == b.row).map(|cells| (cells[0].row, cells))
    }
}

thread_local! {
    /// Fresh memory for each test would cost more than the work that is done in it.
    static SCRATCH: RefCell<(Vec<SetCount>, Vec<Set>, [Lane; LANES])> = RefCell::default();
}

/// Visits each of `bands`, which are ascending. `visit` must start no parallel work.
pub fn split(
    table: &Factored,
    elements: &TestElements,
    bands: &[usize],
    mut visit: impl FnMut(usize, &BandTable),
) -> Result<()> {
    let numbers = &elements.numbers;
    let rows = table.counts.chunk_by(|a, b| a.to == b.to);
    let rows: Option<Vec<_>> = rows.map(|entries| Some((*numbers.get(entries[0].to as usize)?, entries))).collect();
    let is_named = rows.is_some() && table.sets.elements as usize <= numbers.len();
    ensure!(is_named, "a test's {} does not match its names: record the tests again", elements.kind);
    let mut rows = rows.unwrap_or_default();
    rows.retain(|&(row, _)| row != NONE);
    rows.sort_unstable_by_key(|&(row, _)| row);
    SCRATCH.with_borrow_mut(|(entries, sets, lanes)| {
        entries.clear();
        for (to, of_row) in rows {
            entries.extend(of_row.iter().map(|&entry| SetCount { to, ..entry }));
        }
        for bands in bands.chunks(LANES) {
            let used = &mut lanes[..bands.len()];
            start_sets(&numbers[..table.sets.elements as usize], bands, sets, used);
            replay(&table.sets, sets, used);
            count(entries, sets, used);
            for (&band, lane) in bands.iter().zip(used) {
                visit(band, &BandTable { parts: lane.parts.all(), cells: &lane.cells });
            }
        }
    });
    Ok(())
}

/// By lane: the number of its part.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Set([u32; LANES]);

/// A bit for each lane.
#[inline(always)]
fn lanes_where(is_meant: impl Fn(usize) -> bool) -> u64 {
    (0..LANES).fold(0, |mask, lane| mask | u16::from(is_meant(lane)) << lane).into()
}

/// The work on one band.
#[derive(Default)]
struct Lane {
    parts: Parts,
    cells: Vec<Cell>,
    /// By part: the row and the position of its last cell.
    last_cells: Vec<(u32, u32)>,
}

impl Lane {
    #[inline(always)]
    fn add(&mut self, row: u32, part: u32, count: u64) {
        let last = &mut self.last_cells[part as usize];
        if last.0 == row {
            let cell = &mut self.cells[last.1 as usize];
            cell.count = cell.count.wrapping_add(count);
        } else {
            *last = (row, self.cells.len().strict_as());
            self.cells.push(Cell { row, part, count });
        }
    }
}

/// The empty set, and each element alone.
fn start_sets(numbers: &[u32], bands: &[usize], sets: &mut Vec<Set>, lanes: &mut [Lane]) {
    lanes.iter_mut().for_each(|lane| lane.parts.clear());
    sets.clear();
    sets.resize(1 + numbers.len(), Set::default());
    for (set, &number) in sets[1..].iter_mut().zip(numbers) {
        if let Ok(lane) = bands.binary_search(&(number as usize / BAND)) {
            let mut part = Part::default();
            part.insert(number as usize % BAND);
            set.0[lane] = lanes[lane].parts.add_unlisted(part);
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2+bmi1"))]
fn replay(table: &SetTable, sets: &mut Vec<Set>, lanes: &mut [Lane]) {
    sets.reserve(table.unions.len());
    for unions in table.unions.chunks(FETCHED) {
        let sides = unions.as_flattened().iter().map(|&side| sets[(side as usize).min(sets.len() - 1)].0[0]);
        std::hint::black_box(sides.fold(0, |any, first| any | first));
        for &[left, right] in unions {
            let (left, right) = (&sets[left as usize].0, &sets[right as usize].0);
            let earlier = Set(std::array::from_fn(|lane| left[lane].min(right[lane])));
            let mut later = Set(std::array::from_fn(|lane| left[lane].max(right[lane])));
            for lane in ones(lanes_where(|lane| (earlier.0[lane] != 0) & (earlier.0[lane] != later.0[lane]))) {
                later.0[lane] = lanes[lane].parts.union(earlier.0[lane], later.0[lane]);
            }
            sets.push(later);
        }
    }
}

/// Each run of a row's entries that have the same part in a lane is counted at once. `to` is the suite's number.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2+bmi1"))]
fn count(entries: &[SetCount], sets: &[Set], lanes: &mut [Lane]) {
    for lane in lanes.iter_mut() {
        lane.cells.clear();
        lane.last_cells.clear();
        lane.last_cells.resize(lane.parts.all().len(), (NONE, 0));
    }
    let (mut total, mut before_run) = (0u64, [0u64; LANES]);
    for (start, batch) in (0..).step_by(FETCHED).zip(entries.chunks(FETCHED)) {
        let firsts = entries[start..].iter().take(FETCHED + 1).map(|entry| sets[entry.set as usize].0[0]);
        std::hint::black_box(firsts.fold(0, |any, first| any | first));
        for (entry, at) in batch.iter().zip(start..) {
            let next = entries.get(at + 1).map_or(0, |next| next.set * u32::from(next.to == entry.to));
            let (set, next) = (&sets[entry.set as usize].0, &sets[next as usize].0);
            total = total.wrapping_add(entry.count);
            for lane in ones(lanes_where(|lane| set[lane] != next[lane])) {
                let count = total.wrapping_sub(std::mem::replace(&mut before_run[lane], total));
                if set[lane] != 0 {
                    lanes[lane].add(entry.to, set[lane], count);
                }
            }
            if entries.get(at + 1).is_none_or(|next| next.to != entry.to) {
                (total, before_run) = (0, [0; LANES]);
            }
        }
    }
}
