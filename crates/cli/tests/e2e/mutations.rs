//! The fuzz targets on seeded mutations: each input is accepted or refused, and none makes a reader panic or hang.

#[path = "../../../../fuzz/src/lib.rs"]
mod fuzz;

use crate::support::fixture;
use rand::{Rng, SeedableRng};

const MUTATIONS: usize = 1500;

#[test]
fn every_reader_survives_damage() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    for (name, accepts, seed) in fuzz::targets(&fixture("formats/v1")) {
        assert!(accepts(&seed), "{name} refuses its sample");
        let mut refused = 0;
        for _ in 0..MUTATIONS {
            let mut bytes = seed.clone();
            for _ in 0..random.random_range(1..4) {
                let at = random.random_range(0..bytes.len());
                match random.random_range(0..20) {
                    0 => bytes.truncate(at + 1),
                    1..10 => bytes[at] = random.random(),
                    _ => bytes[at] ^= 1 << random.random_range(0..8),
                }
            }
            refused += usize::from(!accepts(&bytes));
        }
        assert!((1..MUTATIONS).contains(&refused), "{name} refused {refused} of {MUTATIONS}");
    }
}
