//! The fuzz targets on seeded mutations: each input is accepted or refused, and none makes a reader panic or hang.

#[path = "../../fuzz/src/lib.rs"]
mod fuzz;

use crate::support::{fixture, take_core};
use difa_instrument::{ClassFile, instrument};
use difa_trace::Detail;
use rand::{Rng, SeedableRng};

const MUTATIONS: usize = 1500;

fn assert_survives_damage(target: &str) {
    take_core();
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    // A new target needs a test of its own.
    let targets: [_; 4] = fuzz::targets(&fixture("formats/v1"));
    let (name, accepts, seed) = targets.into_iter().find(|it| it.0 == target).unwrap();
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

#[test]
fn the_reader_of_classes_survives_damage() {
    assert_survives_damage("class");
}

#[test]
fn the_reader_of_jars_survives_damage() {
    assert_survives_damage("jar");
}

#[test]
fn the_reader_of_logs_survives_damage() {
    assert_survives_damage("log");
}

#[test]
fn the_reader_of_stores_survives_damage() {
    assert_survives_damage("store");
}

#[test]
fn a_method_with_malformed_dead_code_is_left_untraced() {
    let [(_, _, mut class), ..] = fuzz::targets(&fixture("formats/v1"));
    // In `Sample.count`, `iload_2, bipush 10, idiv` becomes `return, iload 9, pop`.
    let at = class.windows(4).position(|code| code == [0x1c, 0x10, 10, 0x6c]).unwrap();
    class[at..at + 4].copy_from_slice(&[0xb1, 0x15, 9, 0x57]);
    let instrumented = instrument(&ClassFile::parse(&class).unwrap(), Detail::Flows).unwrap();
    assert_eq!(instrumented.plan.check(Detail::Flows), Ok(()));
    let untraced: Vec<_> = instrumented.untraced.iter().map(|method| (&*method.name, &*method.reason)).collect();
    assert_eq!(untraced, [("Sample.count(I)V", "malformed class file: a local is out of range")]);
}
