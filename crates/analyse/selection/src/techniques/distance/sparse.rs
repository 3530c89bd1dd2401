//! Sums over rare features: what two tests would add if they shared none, corrected for each that they share.

use super::{MetricSpace, PairDistances};
use difa_features::MatrixRow;
use rayon::prelude::*;

pub(super) fn sums(space: &MetricSpace, rows: &[&MatrixRow], is_dense: &[bool]) -> PairDistances {
    let values = |row: usize| space.values(rows[row]).filter(|&(column, _)| !is_dense[column]);
    let mut holders = vec![Vec::new(); is_dense.len()];
    let mut alone = vec![0.0; rows.len()];
    for (row, alone) in alone.iter_mut().enumerate() {
        for (column, value) in values(row) {
            holders[column].push((row, value));
            *alone += space.term_if_in_one(value);
        }
    }
    let mut sums = PairDistances::zeros(rows.len());
    sums.rows_mut().into_par_iter().enumerate().for_each(|(a, sums)| {
        for (column, value) in values(a) {
            for &(b, other) in holders[column].iter().rev().take_while(|&&(b, _)| b > a) {
                sums[b - a - 1] +=
                    space.term_if_in_both(value, other) - (space.term_if_in_one(value) + space.term_if_in_one(other));
            }
        }
        // For identical tests this cancels exactly: both sides add the same terms in the same order.
        sums.iter_mut().zip(&alone[a + 1..]).for_each(|(sum, b_alone)| *sum += alone[a] + b_alone);
    });
    sums
}
