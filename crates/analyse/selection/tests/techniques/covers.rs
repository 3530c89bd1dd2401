use crate::{Counts, generate, having, tests_of, with_features};
use az::StrictAs;
use difa_selection::techniques::{Budget, Choice, Reason, Selector};
use std::collections::BTreeSet;
use std::time::Duration;

fn covered(counts: &Counts, tests: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
    let features = |test: usize| (0..counts[test].len()).filter(move |&feature| counts[test][feature] > 0);
    tests.into_iter().flat_map(features).collect()
}

fn greedy(counts: &Counts, seconds: &[f64], budget: Option<Budget>, seed: u64) -> Vec<Choice> {
    let mut selector = Selector::new(seconds, budget, seed);
    with_features(counts, |features| selector.by_coverage(features).unwrap());
    selector.finish()
}

/// The chosen tests, and the lower bound.
fn smallest(counts: &Counts, given: &[usize], limit: Duration) -> (Vec<usize>, usize) {
    let seconds = vec![0.0; counts.len()];
    let mut selector = Selector::new(&seconds, None, 0);
    given.iter().for_each(|&test| selector.give(test));
    let presence = with_features(counts, |features| features.presence(u64::MAX).unwrap());
    let cover = selector.by_smallest_cover(&presence, limit).unwrap();
    let chosen = tests_of(&selector.finish());
    assert_eq!(chosen.len(), cover.tests.len());
    assert_eq!(covered(counts, [&chosen, given].concat()), covered(counts, 0..counts.len()));
    (chosen, cover.lower_bound)
}

#[test]
fn a_cover_loses_no_feature_and_a_full_budget_extends_it_to_every_test() {
    for seed in 0..200 {
        let tests = seed.strict_as::<usize>() % 40;
        let (counts, seconds) = (generate(seed, tests, 1 + seed.strict_as::<usize>() % 31, 0.4), vec![1.0; tests]);
        let cover = tests_of(&greedy(&counts, &seconds, None, seed));
        assert_eq!(covered(&counts, cover.clone()), covered(&counts, 0..tests), "seed {seed}");
        let mut order = tests_of(&greedy(&counts, &seconds, Some(Budget::Percent(100.0)), seed));
        assert!(order.starts_with(&cover), "seed {seed}");
        order.sort_unstable();
        assert_eq!(order, Vec::from_iter(0..tests), "seed {seed}");
    }
}

#[test]
fn the_exact_cover_is_as_small_as_brute_force_finds() {
    let mut beat_greedy = 0;
    for seed in 0..300 {
        let tests = 1 + seed.strict_as::<usize>() % 13;
        let mut counts = generate(seed, tests, 40, 0.5);
        // Without the features that one test alone has, reductions leave more to the solver.
        for feature in (0..40).filter(|_| seed % 3 > 0) {
            if counts.iter().filter(|row| row[feature] > 0).count() < 3 {
                counts.iter_mut().for_each(|row| row[feature] = 0);
            }
        }
        let masks: Vec<u64> =
            (0..tests).map(|test| covered(&counts, [test]).iter().map(|bit| 1 << bit).sum()).collect();
        let union =
            |subset: u32| (0..tests).filter(|test| subset >> test & 1 == 1).fold(0, |all, test| all | masks[test]);
        let given: &[usize] = if seed % 4 == 0 { &[0] } else { &[] };
        let covers =
            (0..1u32 << tests).filter(|subset| union(subset | given.len().strict_as::<u32>()) == union(u32::MAX));
        let fewest = covers.map(u32::count_ones).min().unwrap() as usize;

        let (chosen, bound) = smallest(&counts, given, Duration::from_secs(60));
        assert_eq!((chosen.len(), bound), (fewest, fewest), "seed {seed}");
        let (hurried, bound) = smallest(&counts, given, Duration::ZERO);
        assert!(bound <= fewest, "seed {seed}");
        beat_greedy += usize::from(hurried.len() > fewest);
    }
    assert!(beat_greedy > 5, "the cases are too easy: {beat_greedy}");
}

#[test]
fn a_search_that_runs_out_of_time_gives_a_cover_and_a_bound_below_it() {
    let mut counts = generate(1, 300, 1000, 0.1);
    (0..1000).for_each(|feature| {
        (0..8).for_each(|k| counts[(feature * (2 * k + 1) + feature / 7 + 37 * k) % 300][feature] = 1)
    });
    let (chosen, bound) = smallest(&counts, &[], Duration::from_millis(200));
    assert!(0 < bound && bound < chosen.len(), "{bound} of {}", chosen.len());
}

#[test]
fn a_time_budget_goes_by_gain_per_second_and_passes_over_what_no_longer_fits() {
    // Each feature has its own count, so that none merge. Per second, the tests gain 1.25, 2, 1.2 and 0.5.
    let mut counts = having(&[&[0, 1, 2, 3, 4], &[5, 6], &[7, 8, 9], &[10]]);
    counts.iter_mut().for_each(|row| row.iter_mut().zip(1..).for_each(|(count, scale)| *count *= scale));
    let chosen = greedy(&counts, &[4.0, 1.0, 2.5, 2.0], Some(Budget::Seconds(7.0)), 0);
    let expected =
        [(1, 2), (0, 5), (3, 1)].map(|(test, gain)| Choice { test, reason: Reason::Covers { gain, round: 1 } });
    assert_eq!(chosen, expected);
}

#[test]
fn the_seed_breaks_ties() {
    let counts = having(&[&[0], &[0], &[0]]);
    let chosen: BTreeSet<_> = (0..30).map(|seed| tests_of(&greedy(&counts, &[0.0; 3], None, seed))).collect();
    assert_eq!(chosen, [vec![0], vec![1], vec![2]].into());
}
