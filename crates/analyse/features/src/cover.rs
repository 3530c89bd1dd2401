//! Greedy cover of a suite whose rows need not fit in memory.
//!
//! While the uncovered features are too many, a uniform sample of them says which test gains most, and that test alone
//! is read in full to strike its features off. Common features go first, so the rest soon fits and is covered directly.

use crate::bits::{Bits, Row, Subset};
use crate::columns::is_sampled;
use crate::features::{COVER_BYTES, Features};
use crate::greedy::{CoverState, Round, Rows};
use crate::{Greedy, Pick};
use anyhow::Result;
use az::SaturatingAs;

/// A sample gets this part of the memory, since more would hardly change its picks.
const SAMPLE_PART: f64 = 0.25;
/// A sample is drawn anew once its rows have shrunk this many times.
const SHRINKAGE_BEFORE_NEW_SAMPLE: u64 = 64;

impl Features<'_> {
    /// As [`Presence::cover`](crate::Presence::cover), but over all merged features however many they are: no round loses one, and gains are
    /// exact. Where they do not fit in memory, a sample decides the first picks of a round; returns how many it did.
    pub fn cover(&self, greedy: &Greedy, keep_going: impl FnMut(Pick) -> bool) -> Result<usize> {
        cover(self, greedy, COVER_BYTES, keep_going)
    }
}

/// Returns how many picks a sample decided.
pub fn cover(
    features: &Features,
    greedy: &Greedy,
    max_bytes: u64,
    keep_going: impl FnMut(Pick) -> bool,
) -> Result<usize> {
    let (all, mut picks) = (&features.columns, CoverState::new(greedy, features.index.source.test_count(), keep_going));
    let mut uncovered = Bits::full(all.width());
    features.take_all(greedy.given, &mut uncovered)?;
    let mut sampled_picks = 0;
    if !all.has_pairs() {
        picks.finish(&Rows::new(features.index.plain_rows.clone(), all.width(), Vec::new()), uncovered);
        return Ok(0);
    }
    let all = &Subset::new(Bits::full(all.width()));
    while features.share_of_rows_that_fits(all, &picks.left(), max_bytes)? < 1.0 {
        sampled_picks += cover_round(features, greedy, max_bytes, &mut picks, uncovered)?;
        if !picks.next_round() {
            return Ok(sampled_picks);
        }
        uncovered = Bits::full(all.width());
    }
    let rows = read_rows(features, all, &picks.left())?;
    picks.finish(&rows, uncovered);
    Ok(sampled_picks)
}

fn cover_round(
    features: &Features,
    greedy: &Greedy,
    max_bytes: u64,
    picks: &mut CoverState<impl FnMut(Pick) -> bool>,
    mut uncovered: Bits,
) -> Result<usize> {
    let mut sampled_picks = 0;
    loop {
        let rest = Subset::new(uncovered.clone());
        let share = SAMPLE_PART * features.share_of_rows_that_fits(&rest, &picks.left(), max_bytes)?;
        let picked =
            if share < SAMPLE_PART { pick_by_sample(features, greedy, share, picks, &mut uncovered)? } else { 0 };
        sampled_picks += picked;
        if picked == 0 {
            let rows = read_rows(features, &rest, &picks.left())?;
            let mut round = Round::new(&rows, Bits::full(rows.width), picks.left(), greedy);
            let _ = round.try_for_each(|(test, gain)| picks.pick(test, gain));
        }
        if picked == 0 || picks.is_stopped() {
            return Ok(sampled_picks);
        }
    }
}

/// Picks until what is uncovered is likely to fit, and returns how many picks that took.
fn pick_by_sample(
    features: &Features,
    greedy: &Greedy,
    share: f64,
    picks: &mut CoverState<impl FnMut(Pick) -> bool>,
    uncovered: &mut Bits,
) -> Result<usize> {
    let sample = features.subset(|column| uncovered.contains(column) && is_sampled(column, share));
    let rows = read_rows(features, &sample, &picks.left())?;
    let mut round = Round::new(&rows, Bits::full(rows.width), picks.left(), greedy);
    let first_bytes = round.uncovered_bytes();
    // Half of the memory, which leaves room for the error of the estimate.
    let enough = (first_bytes as f64 * share / SAMPLE_PART / 2.0)
        .saturating_as::<u64>()
        .max(first_bytes / SHRINKAGE_BEFORE_NEW_SAMPLE);
    let (mut picked, mut next_check) = (0usize, 1);
    while let Some((test, _)) = round.next() {
        picked += 1;
        if picks.pick(test, uncovered.take(&features.row(test)?)).is_break() {
            break;
        }
        if picked == next_check {
            next_check += picked.div_ceil(2);
            if round.uncovered_bytes() <= enough {
                break;
            }
        }
    }
    Ok(picked)
}

/// Other tests get empty rows.
fn read_rows(features: &Features, columns: &Subset, tests: &[usize]) -> Result<Rows> {
    let mut by_test = vec![Row::default(); features.index.source.test_count()];
    tests.iter().zip(features.rows(columns, tests)?).for_each(|(&test, row)| by_test[test] = row);
    Ok(Rows::new(by_test.into(), columns.width(), Vec::new()))
}
