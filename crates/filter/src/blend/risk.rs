//! Where defects are expected, and how likely a test is to reveal them. `docs/studies.md` says how this was chosen.

use difa_features::{Sighted, Sightings};
use difa_model::ProfileType;
use rustc_hash::FxHashMap;

/// How many shallow defects are expected for each deep one.
const SHALLOW_PER_DEEP: f64 = 1.0;
/// The chance that a test of its feature reveals a shallow defect.
const SHALLOW_CHANCE: f64 = 0.8;
/// Deep defects grow a little faster than the blocks of their method.
const SIZE_EXPONENT: f64 = 1.25;
/// Smaller risks count as none, before arithmetic on them turns slow.
const NEGLIGIBLE: f64 = 1e-200;

/// The defects of one column that the next test to have it is expected to reveal.
#[derive(Clone, Copy)]
pub struct Risk {
    /// Those that most tests of the feature reveal.
    shallow: f64,
    /// Those that about one of the feature's tests reveals, so that a rare feature's tests are each likelier to.
    deep: f64,
}

impl Risk {
    pub fn revealed_by_a_test(self) -> f64 {
        self.shallow + self.deep
    }

    /// Leaves what is still hidden after one of the column's `tests`.
    pub fn pass(&mut self, tests: u32) {
        let left = |risk: f64, chance: f64| if risk > NEGLIGIBLE { risk * (1.0 - chance) } else { 0.0 };
        *self = Self { shallow: left(self.shallow, SHALLOW_CHANCE), deep: left(self.deep, 1.0 / f64::from(tests)) };
    }
}

pub fn by_column(sightings: &Sightings) -> Vec<Risk> {
    let features = &sightings.features;
    let tests = |feature: &Sighted| f64::from(sightings.frequencies[feature.column as usize]);
    let mut risks = vec![Risk { shallow: 0.0, deep: 0.0 }; sightings.frequencies.len()];
    for (feature, share) in features.iter().zip(deep_shares(features, tests)) {
        risks[feature.column as usize].deep += share / tests(feature);
    }
    // To reach a block is most of revealing a shallow defect in it.
    let has_blocks = features.iter().any(|feature| feature.kind == ProfileType::Bb);
    let places = || features.iter().filter(|feature| feature.kind == ProfileType::Bb || !has_blocks);
    let each = SHALLOW_PER_DEEP * SHALLOW_CHANCE / places().count() as f64;
    places().for_each(|feature| risks[feature.column as usize].shallow += each);
    risks
}

/// By feature: its share of the deep defects, of which each type has as many as the next.
///
/// A method's share goes by its size, however many pairs or values it has. Within the method it goes mostly to the
/// rare features, as a defect that many tests meet would not have stayed.
fn deep_shares(features: &[Sighted], tests: impl Fn(&Sighted) -> f64) -> Vec<f64> {
    // By method and type: how many features there are, and the sum of their rarities.
    let mut sums = FxHashMap::<_, (f64, f64)>::default();
    for feature in features {
        let (count, rarity) = sums.entry((feature.method, feature.kind)).or_default();
        (*count, *rarity) = (*count + 1.0, *rarity + 1.0 / tests(feature));
    }
    let share_within_type = |feature: &Sighted| {
        let (count, rarity) = sums[&(feature.method, feature.kind)];
        let size = sums.get(&(feature.method, ProfileType::Bb)).map_or(count, |&(blocks, _)| blocks);
        size.powf(SIZE_EXPONENT) / tests(feature) / rarity
    };
    let shares: Vec<_> = features.iter().map(share_within_type).collect();
    let mut totals = [0.0; ProfileType::ALL.len()];
    features.iter().zip(&shares).for_each(|(feature, share)| totals[feature.kind as usize] += share);
    let types = totals.iter().filter(|&&total| total > 0.0).count() as f64;
    features.iter().zip(shares).map(|(feature, share)| share / totals[feature.kind as usize] / types).collect()
}
