//! Compares everything with a plain reference that expands all pairs and merges them by their printed names.

mod caching;
mod generate;

use crate::{Features, Greedy, Matrix, Pick, TypeCount, cover, merge};
use az::StrictAs;
use difa_model::{Profile, ProfileType, ProfileTypes};
use std::collections::{BTreeMap, BTreeSet};

/// Merged features by their counts in each test.
type Merged = BTreeMap<Vec<u64>, ProfileTypes>;

fn reference(suite: &[Profile], types: ProfileTypes) -> (Merged, Vec<TypeCount>) {
    let (mut merged, mut counts) = (Merged::new(), Vec::new());
    for kind in types.iter() {
        let mut columns = BTreeMap::new();
        for (test, profile) in suite.iter().enumerate() {
            let Ok(()) = profile.try_for_each_row(kind, |row| {
                if !row.from.split(' ').chain([row.to]).any(|name| name.starts_with("Test")) {
                    columns.entry(format!("{} {}", row.from, row.to)).or_insert(vec![0; suite.len()])[test] = row.count;
                }
                Ok::<_, std::convert::Infallible>(())
            });
        }
        let distinct: BTreeSet<_> = columns.values().cloned().collect();
        counts.push(TypeCount { kind, features: columns.len() as u64, unique: distinct.len() as u64 });
        for column in distinct {
            let types = merged.entry(column).or_default();
            *types = types.union(kind.into());
        }
    }
    (merged, counts)
}

/// Greedy that works every gain out afresh for each pick.
fn reference_cover(merged: &Merged, greedy: &Greedy) -> Vec<Pick> {
    let mut left: Vec<_> = greedy.candidates.iter().copied().filter(|test| !greedy.given.contains(test)).collect();
    let mut uncovered: Vec<_> = merged.keys().filter(|column| greedy.given.iter().all(|&t| column[t] == 0)).collect();
    let (mut picks, mut round) = (Vec::<Pick>::new(), 1);
    while !left.is_empty() {
        let gain = |test: usize| uncovered.iter().filter(|column| column[test] > 0).count() as u64;
        let score = |test: usize| gain(test) as f64 / greedy.seconds.map_or(1.0, |seconds| seconds[test]);
        let best = *left.iter().rev().max_by(|&&a, &&b| score(a).total_cmp(&score(b))).unwrap();
        if gain(best) > 0 {
            picks.push(Pick { test: best, gain: gain(best), round });
            left.retain(|&test| test != best);
            uncovered.retain(|column| column[best] == 0);
        } else if !greedy.further_rounds {
            break;
        } else if round > 1 && picks.last().is_none_or(|pick| pick.round < round) {
            picks.extend(left.drain(..).map(|test| Pick { test, gain: 0, round }));
        } else {
            (round, uncovered) = (round + 1, merged.keys().collect());
        }
    }
    picks
}

fn columns_of(matrix: &Matrix) -> Merged {
    let mut columns = vec![vec![0; matrix.rows.len()]; matrix.types.len()];
    for (test, row) in matrix.rows.iter().enumerate() {
        assert!(row.columns.is_sorted() && !row.counts.contains(&0));
        row.columns.iter().zip(&row.counts).for_each(|(&column, &count)| columns[column as usize][test] = count);
    }
    let merged: Merged = columns.into_iter().zip(matrix.types.iter().copied()).collect();
    assert_eq!(merged.len(), matrix.types.len(), "two columns are equal");
    merged
}

fn picks_of(cover: impl FnOnce(&mut dyn FnMut(Pick) -> bool)) -> Vec<Pick> {
    let mut picks = Vec::new();
    cover(&mut |pick| {
        picks.push(pick);
        true
    });
    picks
}

fn all_types() -> ProfileTypes {
    ProfileTypes::all().without(ProfileType::Values.into())
}

/// Suites from empty to several batches and bands, each with several choices of types.
fn for_each_case(mut check: impl FnMut(&Vec<Profile>, ProfileTypes)) {
    for (seed, (tests, universe)) in
        [(0, 5), (1, 9), (2, 1), (5, 12), (9, 40), (70, 30), (20, 1500)].into_iter().enumerate()
    {
        let suite = generate::suite(seed as u64, tests, universe);
        [all_types(), ProfileTypes::BASIC, ProfileType::Slicep.into()]
            .into_iter()
            .for_each(|types| check(&suite, types));
    }
}

#[test]
fn merges_as_the_reference_does_in_one_pass_or_many() {
    for_each_case(|suite, types| {
        let (merged, counts) = reference(suite, types);
        for sums_bytes in [1, 6 << 20, u64::MAX] {
            let features = merge::merge(suite, types, sums_bytes, 0).unwrap();
            assert_eq!(features.counts(), counts);
            let matrix = features.matrix(u64::MAX).unwrap();
            assert!(!matrix.is_sample);
            assert!(columns_of(&matrix) == merged);
        }
    });
}

#[test]
fn gives_up_bands_that_outgrow_the_memory_and_keeps_rows_while_they_fit() {
    // More bands than are split at once, and rows that are worth compressing.
    let (suite, types) = (generate::dense_suite(1, 4, 9000), ProfileType::Slicep.into());
    let (merged, counts) = reference(&suite, types);
    let tests: Vec<_> = (0..suite.len()).collect();
    let first_tests = merged.keys().map(|column| column.iter().position(|&count| count > 0));
    let gains: Vec<_> =
        tests.iter().map(|&test| first_tests.clone().filter(|&it| it == Some(test)).count() as u64).collect();
    for (sums_bytes, rows_bytes) in [(u64::MAX, u64::MAX), (40 << 20, 20_000)] {
        let features = merge::merge(&suite, types, sums_bytes, rows_bytes).unwrap();
        assert_eq!(features.counts(), counts);
        assert!(columns_of(&features.matrix_ahead_of_selecting(u64::MAX, 0).unwrap()) == merged);
        (0..2).for_each(|_| assert_eq!(features.gains(&tests).unwrap(), gains));
    }
}

#[test]
fn folds_columns_that_the_same_tests_have() {
    for_each_case(|suite, types| {
        let mut expected = BTreeMap::<Vec<usize>, (u32, ProfileTypes)>::new();
        for (column, types) in reference(suite, types).0 {
            let folded = expected.entry((0..suite.len()).filter(|&test| column[test] > 0).collect()).or_default();
            *folded = (folded.0 + 1, folded.1.union(types));
        }
        let presence = Features::merge(suite, types).unwrap().presence(u64::MAX).unwrap();
        let mut tests = vec![Vec::new(); presence.weights().len()];
        for test in 0..suite.len() {
            assert!(presence.row(test).is_sorted());
            presence.row(test).for_each(|column| tests[column as usize].push(test));
        }
        assert!(tests.iter().map(|tests| tests.len().strict_as::<u32>()).eq(presence.frequencies().iter().copied()));
        let folded = presence.weights().iter().copied().zip(presence.types().iter().copied());
        assert_eq!(tests.len(), expected.len());
        assert!(tests.into_iter().zip(folded).collect::<BTreeMap<_, _>>() == expected);
    });
}

#[test]
fn covers_as_plain_greedy_does() {
    for_each_case(|suite, types| {
        let (merged, features) = (reference(suite, types).0, Features::merge(suite, types).unwrap());
        let presence = features.presence(u64::MAX).unwrap();
        let candidates: Vec<_> = (0..suite.len()).rev().collect();
        let seconds: Vec<_> = (0..suite.len()).map(|test| 0.5 + (test % 3) as f64).collect();
        let plain = Greedy { candidates: &candidates, ..Greedy::default() };
        let given = &candidates[..suite.len() / 4];
        for greedy in [plain, Greedy { given, seconds: Some(&seconds), further_rounds: true, ..plain }] {
            let expected = reference_cover(&merged, &greedy);
            assert_eq!(picks_of(|take| assert_eq!(features.cover(&greedy, take).unwrap(), 0)), expected);
            assert_eq!(picks_of(|take| presence.cover(&greedy, take)), expected);
        }
        let (tests, gains): (Vec<_>, Vec<_>) =
            reference_cover(&merged, &plain).iter().map(|p| (p.test, p.gain)).unzip();
        assert_eq!(features.gains(&tests).unwrap(), gains);
        assert_eq!(presence.gains(&tests), gains);
    });
}

#[test]
fn a_cover_that_does_not_fit_loses_no_feature_in_any_round() {
    let suite = generate::suite(7, 90, 30);
    let (merged, features) = (reference(&suite, all_types()).0, Features::merge(&suite, all_types()).unwrap());
    let candidates: Vec<_> = (0..suite.len()).collect();
    let greedy = Greedy { candidates: &candidates, given: &[3, 4], seconds: None, further_rounds: true };
    for max_bytes in [100, 3000] {
        let picks = picks_of(|take| assert!(cover::cover(&features, &greedy, max_bytes, take).unwrap() > 0));
        let mut all: Vec<_> = picks.iter().map(|pick| pick.test).chain([3, 4]).collect();
        all.sort();
        assert_eq!(all, candidates);
        for round in picks.chunk_by(|a, b| a.round == b.round) {
            let mut uncovered: Vec<_> = merged.keys().collect();
            uncovered.retain(|column| round[0].round > 1 || column[3] + column[4] == 0);
            for pick in round {
                assert_eq!(uncovered.extract_if(.., |column| column[pick.test] > 0).count() as u64, pick.gain);
            }
            let later = picks.iter().filter(|pick| pick.round > round[0].round);
            assert!(later.into_iter().all(|pick| uncovered.iter().all(|column| column[pick.test] == 0)));
        }
        assert_eq!(cover::cover(&features, &greedy, max_bytes, |_| false).unwrap(), 1);
    }
}

#[test]
fn samples_what_is_too_large() {
    let suite = generate::suite(8, 40, 60);
    let (merged, features) = (reference(&suite, all_types()).0, Features::merge(&suite, all_types()).unwrap());
    let cells = |merged: &Merged| merged.keys().flatten().filter(|&&count| count > 0).count() as u64;
    let matrix = features.matrix(cells(&merged) / 4).unwrap();
    let sample = columns_of(&matrix);
    assert!(matrix.is_sample && sample.iter().all(|(column, types)| merged[column] == *types));
    assert!((cells(&merged) / 5..cells(&merged) / 3).contains(&cells(&sample)));
    assert!(features.matrix_ahead_of_selecting(cells(&merged) / 2, cells(&merged) / 4).unwrap() == matrix);
    assert!(features.presence(1000).unwrap().is_sample());
}

#[test]
fn gives_one_result_on_any_number_of_threads() {
    let suite = generate::suite(9, 50, 900);
    let on_threads = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let features = Features::merge(&suite, all_types()).unwrap();
            (features.matrix(20_000).unwrap(), features.presence(20_000).unwrap())
        })
    };
    assert!(on_threads(1) == on_threads(5));
}
