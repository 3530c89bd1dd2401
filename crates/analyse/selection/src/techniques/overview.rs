//! What a reader sees of a suite's distances: clusters, neighbours and a map.
//!
//! A large suite gets by with a fixed number of distances a test: to a few landmarks, which place it on the map; within
//! its part, which is clustered alone; and to the tests around the same landmarks, which finds neighbours across parts.

use crate::techniques::scaling::{LandmarkMap, positions};
use crate::techniques::{Hierarchy, Linkage, MetricSpace, generator};
use rand::seq::IndexedRandom;

/// The most tests whose overview rests on all their distances.
pub const MAX_EXACT_OVERVIEW: usize = 5_000;
/// The most tests of a larger suite that are all compared with each other.
const GROUP_TESTS: usize = 1_000;
const LANDMARKS: usize = 160;
/// A test is compared with the tests around this many landmarks.
const NEAREST_LANDMARKS: usize = 2;

pub struct Overview {
    pub hierarchy: Hierarchy,
    /// By test: where it is on the map. A blank test has no place.
    pub positions: Vec<Option<[f64; 2]>>,
}

impl Overview {
    pub fn build(space: &MetricSpace, linkage: Linkage, neighbours: usize) -> Self {
        let count = space.test_count();
        let known: Vec<_> = (0..count).filter(|&test| !space.blanks[test]).collect();
        let mut places = vec![None; count];
        if count <= MAX_EXACT_OVERVIEW {
            let hierarchy = Hierarchy::of_parts(space, vec![known], linkage, neighbours, |tests, distances| {
                tests.iter().zip(positions(distances)).for_each(|(&test, point)| places[test] = Some(point));
            });
            return Self { hierarchy, positions: places };
        }
        let surroundings = measure_from_landmarks(space, &known, &mut places);
        let mut hierarchy = Hierarchy::of_parts(space, space.split(known, GROUP_TESTS), linkage, neighbours, |_, _| {});
        for tests in surroundings.into_iter().flat_map(|tests| space.split(tests, GROUP_TESTS)) {
            hierarchy.note_neighbours(&tests, &space.distances(&tests), neighbours);
        }
        Self { hierarchy, positions: places }
    }
}

/// Places the `known` tests, and returns those that lie around each landmark, where there are several.
fn measure_from_landmarks(space: &MetricSpace, known: &[usize], places: &mut [Option<[f64; 2]>]) -> Vec<Vec<usize>> {
    let landmarks: Vec<_> = known.choose_multiple(&mut generator(0, 0), LANDMARKS).copied().collect();
    let map = LandmarkMap::new(&space.distances(&landmarks));
    let mut surroundings = vec![Vec::new(); landmarks.len()];
    // Chunks of this size waste least on the distances within them and among the landmarks.
    for tests in known.chunks(LANDMARKS) {
        let distances = space.distances(&[&landmarks[..], tests].concat());
        for (&test, at) in tests.iter().zip(landmarks.len()..) {
            let mut from_landmarks: Vec<_> = (0..landmarks.len()).map(|other| distances.between(at, other)).collect();
            places[test] = Some(map.place(&from_landmarks));
            for _ in 0..NEAREST_LANDMARKS.min(landmarks.len()) {
                let nearest = from_landmarks.iter_mut().enumerate().min_by(|a, b| a.1.total_cmp(b.1));
                let (landmark, distance) = nearest.expect("there is a landmark");
                *distance = f64::INFINITY;
                surroundings[landmark].push(test);
            }
        }
    }
    surroundings.retain(|tests| tests.len() > 1);
    surroundings
}
