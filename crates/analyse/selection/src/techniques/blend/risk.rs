//! Where defects are expected, and how likely a test is to reveal them. `docs/studies.md` says how this was chosen.

use difa_features::{FeaturesByMethod, LocatedFeature};
use difa_model::ProfileType;
use rustc_hash::FxHashMap;

/// The chance that a test of its block reveals a shallow defect.
const SHALLOW_CHANCE: f64 = 0.8;
/// Smaller risks count as none, before arithmetic on them turns slow.
const NEGLIGIBLE: f64 = 1e-200;

/// All that was fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RiskModel {
    /// How many shallow defects are expected for each deep one.
    pub shallow_per_deep: f64,
    /// A method's deep defects grow with this power of its blocks,
    pub size_exponent: f64,
    /// and with this power of the number of tests that run it.
    pub use_exponent: f64,
    /// A test's chance of noticing one falls with this power of the blocks that it runs.
    pub focus_exponent: f64,
}

impl Default for RiskModel {
    fn default() -> Self {
        Self { shallow_per_deep: 0.3, size_exponent: 1.25, use_exponent: 0.5, focus_exponent: 1.0 }
    }
}

/// The defects of one column that the next test to have it is expected to reveal.
#[derive(Clone, Copy, Default)]
pub struct Risk {
    /// Those that most tests of the feature reveal.
    shallow: f64,
    /// For each unit of a test's focus: those that only one of the feature's tests reveals.
    deep: f64,
    /// Of all the column's tests.
    total_focus: f64,
}

impl Risk {
    pub fn revealed_by(self, focus: f64) -> f64 {
        self.shallow + self.deep * focus
    }

    /// Leaves what is still hidden after one of the column's tests.
    pub fn pass(&mut self, focus: f64) {
        let left = |risk: f64, chance: f64| if risk > NEGLIGIBLE { risk * (1.0 - chance).max(0.0) } else { 0.0 };
        (self.shallow, self.deep) = (left(self.shallow, SHALLOW_CHANCE), left(self.deep, focus / self.total_focus));
    }
}

impl RiskModel {
    /// The risks by column, and each test's focus.
    pub(super) fn apply(&self, sightings: &FeaturesByMethod) -> (Vec<Risk>, Vec<f64>) {
        let features = &sightings.features;
        let has_blocks = features.iter().any(|feature| feature.kind == ProfileType::Bb);
        let mut places = vec![0.0; sightings.frequencies.len()];
        for feature in features.iter().filter(|feature| feature.kind == ProfileType::Bb || !has_blocks) {
            places[feature.column as usize] += 1.0;
        }
        let shallow_in_each = self.shallow_per_deep * SHALLOW_CHANCE / places.iter().sum::<f64>();
        let mut risks: Vec<_> =
            places.iter().map(|places| Risk { shallow: places * shallow_in_each, ..Risk::default() }).collect();
        let mut focuses = Vec::new();
        for test in 0..sightings.blanks.len() {
            let size = 1.0 + sightings.row(test).map(|column| places[column as usize]).sum::<f64>();
            focuses.push(size.powf(-self.focus_exponent));
            sightings.row(test).for_each(|column| risks[column as usize].total_focus += focuses[test]);
        }
        let tests = |feature: &LocatedFeature| f64::from(sightings.frequencies[feature.column as usize]);
        for (feature, share) in features.iter().zip(self.deep_shares(features, tests)) {
            let risk = &mut risks[feature.column as usize];
            risk.deep += share / risk.total_focus;
        }
        (risks, focuses)
    }

    /// By feature: its share of the deep defects, of which each type has as many as the next.
    ///
    /// A method's share goes by its size and use, however many pairs or values it has. Within the method it goes mostly
    /// to the rare features, as a defect that many tests meet would not have stayed.
    fn deep_shares(&self, features: &[LocatedFeature], tests: impl Fn(&LocatedFeature) -> f64) -> Vec<f64> {
        // By method and type: how many features there are, and the sum of their rarities.
        let mut sums = FxHashMap::<_, (f64, f64)>::default();
        let mut uses = FxHashMap::<_, f64>::default();
        for feature in features {
            let (count, rarity) = sums.entry((feature.method, feature.kind)).or_default();
            (*count, *rarity) = (*count + 1.0, *rarity + 1.0 / tests(feature));
            let most = uses.entry(feature.method).or_default();
            *most = most.max(tests(feature));
        }
        let share_within_type = |feature: &LocatedFeature| {
            let (count, rarity) = sums[&(feature.method, feature.kind)];
            let size = sums.get(&(feature.method, ProfileType::Bb)).map_or(count, |&(blocks, _)| blocks);
            size.powf(self.size_exponent) * uses[&feature.method].powf(self.use_exponent) / tests(feature) / rarity
        };
        let shares: Vec<_> = features.iter().map(share_within_type).collect();
        let mut totals = [0.0; ProfileType::ALL.len()];
        features.iter().zip(&shares).for_each(|(feature, share)| totals[feature.kind as usize] += share);
        let types = totals.iter().filter(|&&total| total > 0.0).count() as f64;
        features.iter().zip(shares).map(|(feature, share)| share / totals[feature.kind as usize] / types).collect()
    }
}
