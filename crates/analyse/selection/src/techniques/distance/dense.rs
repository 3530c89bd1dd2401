//! Sums over common features, blocked like a matrix product: a block of columns is packed into panels of a few tests,
//! and a tile of pairs stays in registers while two panels stream past. Lanes are tests, never features, so the width
//! of the vectors does not change the order of any sum.

use super::PairDistances;
use super::metric::Term;
use difa_features::MatrixRow;
use multiversion::multiversion;
use rayon::prelude::*;
use std::ops::AddAssign;

const PANEL_TESTS: usize = 16;
const TILE_TESTS: usize = 4;
/// A panel of this many slots fits in the first-level cache.
const PANEL_SLOTS: usize = 192;
/// One task takes this many rows of the result, and so uses each panel that it loads this many times.
const STRIP_TESTS: usize = 64;

/// One column, or one word of columns, of a panel's tests.
type Slot<T> = [T; PANEL_TESTS];
type Tile<T> = [Slot<T>; TILE_TESTS];

pub(super) fn add_counts(
    sums: &mut PairDistances,
    rows: &[&MatrixRow],
    columns: &[usize],
    value: impl Fn(usize, u64) -> f64 + Sync,
    term: Term,
) {
    for block in columns.chunks(PANEL_SLOTS) {
        let panels = pack(rows, block, 1, |slot: &mut f64, index, count| *slot = value(block[index], count));
        add_block(sums, &panels, if term == Term::Squared { squared_tile } else { absolute_tile });
    }
}

pub(super) fn add_presence(sums: &mut PairDistances, rows: &[&MatrixRow], columns: &[usize]) {
    for block in columns.chunks(PANEL_SLOTS * 64) {
        let panels = pack(rows, block, 64, |word: &mut u64, index, _| *word |= 1 << (index % 64));
        add_block(sums, &panels, |a, first, b| differing_bits_tile(a, first, b).map(|row| row.map(|bits| bits as f64)));
    }
}

/// `put` gets each count of the block's columns, with the column's index in the block.
fn pack<T: Copy + Default + Send>(
    rows: &[&MatrixRow],
    block: &[usize],
    columns_per_slot: usize,
    put: impl Fn(&mut T, usize, u64) + Sync,
) -> Vec<Vec<Slot<T>>> {
    let mut indexes = vec![None; block[block.len() - 1] - block[0] + 1];
    block.iter().zip(0u32..).for_each(|(column, index)| indexes[column - block[0]] = Some(index));
    let panel = |rows: &[&MatrixRow]| {
        let mut panel = vec![Slot::<T>::default(); block.len().div_ceil(columns_per_slot)];
        for (lane, row) in rows.iter().enumerate() {
            let start = row.columns.partition_point(|&column| (column as usize) < block[0]);
            for (&column, &count) in row.columns[start..].iter().zip(&row.counts[start..]) {
                match indexes.get(column as usize - block[0]) {
                    Some(&Some(index)) => {
                        put(&mut panel[index as usize / columns_per_slot][lane], index as usize, count)
                    }
                    Some(None) => {}
                    None => break,
                }
            }
        }
        panel
    };
    rows.par_chunks(PANEL_TESTS).map(panel).collect()
}

fn add_block<T: Sync>(
    sums: &mut PairDistances,
    panels: &[Vec<Slot<T>>],
    tile: impl Fn(&[Slot<T>], usize, &[Slot<T>]) -> Tile<f64> + Sync,
) {
    let mut rows = sums.rows_mut();
    let tests = rows.len();
    rows.par_chunks_mut(STRIP_TESTS).with_max_len(1).enumerate().for_each(|(strip, rows)| {
        let strip_start = strip * STRIP_TESTS;
        for (panel, b_start) in panels.iter().zip((0..).step_by(PANEL_TESTS)).skip(strip_start / PANEL_TESTS) {
            let b_end = tests.min(b_start + PANEL_TESTS);
            for (rows, a_start) in rows.chunks_mut(TILE_TESTS).zip((strip_start..b_end).step_by(TILE_TESTS)) {
                let tile = tile(&panels[a_start / PANEL_TESTS], a_start % PANEL_TESTS, panel);
                for ((row, added), a) in rows.iter_mut().zip(&tile).zip(a_start..b_end) {
                    let first = b_start.max(a + 1);
                    let pairs = row[first - a - 1..].iter_mut().zip(&added[first - b_start..]);
                    pairs.for_each(|(sum, added)| *sum += added);
                }
            }
        }
    });
}

/// Sums `term` over the slots, for the tests of `a` from lane `first` against all of `b`.
#[inline(always)]
fn tile<T: Copy + Default + AddAssign>(
    a: &[Slot<T>],
    first: usize,
    b: &[Slot<T>],
    term: impl Fn(T, T) -> T,
) -> Tile<T> {
    assert!(first <= PANEL_TESTS - TILE_TESTS);
    // The rows are written out: given a loop over them, LLVM vectorises that one, with gathers, 20 times slower.
    let [mut row0, mut row1, mut row2, mut row3] = Tile::<T>::default();
    for (a, b) in a.iter().zip(b) {
        let add = |sums: &mut Slot<T>, a: T| (0..PANEL_TESTS).for_each(|lane| sums[lane] += term(a, b[lane]));
        add(&mut row0, a[first]);
        add(&mut row1, a[first + 1]);
        add(&mut row2, a[first + 2]);
        add(&mut row3, a[first + 3]);
    }
    [row0, row1, row2, row3]
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn squared_tile(a: &[Slot<f64>], first: usize, b: &[Slot<f64>]) -> Tile<f64> {
    tile(a, first, b, |a, b| Term::Squared.of(a - b))
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn absolute_tile(a: &[Slot<f64>], first: usize, b: &[Slot<f64>]) -> Tile<f64> {
    tile(a, first, b, |a, b| Term::Absolute.of(a - b))
}

#[multiversion(targets("x86_64+avx512f+avx512vpopcntdq", "x86_64+avx2+popcnt"))]
fn differing_bits_tile(a: &[Slot<u64>], first: usize, b: &[Slot<u64>]) -> Tile<u64> {
    tile(a, first, b, |a, b| u64::from((a ^ b).count_ones()))
}
