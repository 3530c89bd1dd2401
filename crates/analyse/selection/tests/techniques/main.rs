//! The techniques, against SciPy and against plain versions of themselves on generated suites.

mod blend;
mod covers;
mod distances;
mod evaluation;
mod overview;
mod signatures;

use difa_features::{Features, Matrix};
use difa_model::{Profile, ProfileType, Table};
use difa_selection::techniques::Choice;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// By test and feature.
type Counts = Vec<Vec<u64>>;

fn profiles(counts: &Counts) -> Vec<Profile> {
    let profile = |counts: &Vec<u64>| {
        let present = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
        let named = present.map(|(feature, &count)| (feature.to_string(), count)).collect();
        Profile::default().with_table(ProfileType::Imported, Table::Named(named))
    };
    counts.iter().map(profile).collect()
}

fn with_features<T>(counts: &Counts, check: impl FnOnce(&Features) -> T) -> T {
    check(&Features::merge(&profiles(counts), ProfileType::Imported.into()).unwrap())
}

fn matrix(counts: &Counts) -> Matrix {
    with_features(counts, |features| features.matrix(u64::MAX).unwrap())
}

/// Each feature has its own chance, up to `density`, of being in a test.
fn generate(seed: u64, tests: usize, features: usize, density: f64) -> Counts {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    let chances: Vec<_> = (0..features).map(|_| generator.random_range(0.0..density)).collect();
    let mut count = |&chance: &f64| u64::from(generator.random_bool(chance)) * generator.random_range(1..4);
    (0..tests).map(|_| chances.iter().map(&mut count).collect()).collect()
}

/// Tests that each have the listed features once.
fn having(tests: &[&[usize]]) -> Counts {
    let features = tests.iter().copied().flatten().max().map_or(0, |last| last + 1);
    tests.iter().map(|had| (0..features).map(|feature| had.contains(&feature).into()).collect()).collect()
}

fn tests_of(chosen: &[Choice]) -> Vec<usize> {
    chosen.iter().map(|choice| choice.test).collect()
}
