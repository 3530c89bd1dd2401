//! Blend: an order that reveals defects early, chosen by experiment. It sees profiles and durations only.
//!
//! Each pick is the test that is expected to reveal most defects that are still hidden, by the model of `risk`.

mod risk;

pub use risk::RiskModel;

use crate::techniques::Reason;
use difa_features::FeaturesByMethod;
use risk::Risk;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub struct Blend {
    sightings: FeaturesByMethod,
    /// By column, before any test has run.
    risks: Vec<Risk>,
    /// By test.
    focuses: Vec<f64>,
    /// By test: the first test with the same columns.
    first_alike: Vec<usize>,
}

impl Blend {
    pub fn new(sightings: FeaturesByMethod) -> Self {
        let (risks, focuses) = RiskModel::default().apply(&sightings);
        Self { risks, focuses, first_alike: sightings.first_alike(), sightings }
    }

    /// For the study that fits the model.
    pub fn set_model(&mut self, model: RiskModel) {
        (self.risks, self.focuses) = model.apply(&self.sightings);
    }

    /// Whether features were sampled.
    pub fn is_approximate(&self) -> bool {
        self.sightings.is_sample
    }

    /// Starts an order of `candidates`, of which the earlier wins a tie. Scores are per unit of `costs`, by test.
    pub(crate) fn order<'a>(&'a self, candidates: Vec<usize>, settled: &[usize], costs: &'a [f64]) -> BlendOrder<'a> {
        let mut order = BlendOrder {
            blend: self,
            costs,
            risks: self.risks.clone(),
            taken_alike: vec![None; self.first_alike.len()],
            bounds: (0..candidates.len()).map(|rank| (u64::MAX, Reverse(rank))).collect(),
            candidates,
        };
        settled.iter().for_each(|&test| order.take(test));
        order
    }

    /// The sets of two or more tests that blend cannot tell apart.
    pub(crate) fn identical_tests(&self) -> Vec<Vec<usize>> {
        let mut by_first = FxHashMap::<_, Vec<_>>::default();
        self.first_alike.iter().enumerate().for_each(|(test, first)| by_first.entry(first).or_default().push(test));
        let mut identical_tests: Vec<_> = by_first.into_values().filter(|tests| tests.len() > 1).collect();
        identical_tests.sort_unstable();
        identical_tests
    }
}

pub(crate) struct BlendOrder<'a> {
    blend: &'a Blend,
    costs: &'a [f64],
    candidates: Vec<usize>,
    risks: Vec<Risk>,
    /// By the first of identical tests: the first of them that was taken.
    taken_alike: Vec<Option<usize>>,
    /// Upper bounds on the candidates' scores, which only fall, as the bits of floats.
    bounds: BinaryHeap<(u64, Reverse<usize>)>,
}

impl BlendOrder<'_> {
    /// Takes the best test that `fits`. One that does not is dropped for good.
    pub fn next(&mut self, fits: impl Fn(usize) -> bool) -> Option<(usize, Reason)> {
        loop {
            let (_, Reverse(rank)) = self.bounds.pop()?;
            let test = self.candidates[rank];
            if !fits(test) {
                continue;
            }
            let (score, reason) = self.score(test);
            let bound = (score.to_bits(), Reverse(rank));
            if self.bounds.peek().is_none_or(|best| *best < bound) {
                self.take(test);
                return Some((test, if self.blend.sightings.blanks[test] { Reason::Blank } else { reason }));
            }
            self.bounds.push(bound);
        }
    }

    /// Only a test that repeats another scores 0.
    fn score(&self, test: usize) -> (f64, Reason) {
        if let Some(taken) = self.taken_alike[self.blend.first_alike[test]] {
            return (0.0, Reason::Repeats { test: taken });
        }
        let (columns, focus) = (self.blend.sightings.row(test), self.blend.focuses[test]);
        let expected = columns.fold(0.0, |sum, column| sum + self.risks[column as usize].revealed_by(focus));
        ((expected / self.costs[test]).max(f64::MIN_POSITIVE), Reason::RareFeatures)
    }

    fn take(&mut self, test: usize) {
        self.taken_alike[self.blend.first_alike[test]].get_or_insert(test);
        let focus = self.blend.focuses[test];
        self.blend.sightings.row(test).for_each(|column| self.risks[column as usize].pass(focus));
    }
}
