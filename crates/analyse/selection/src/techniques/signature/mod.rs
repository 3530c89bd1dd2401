//! Test signatures: which blocks and def-use pairs two tests share, and how alike their decisions went.

mod decisions;
mod loading;

use difa_model::{ProfileType, ProfileTypes};
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::str::FromStr;

/// Thresholds allow for rounding, so that a mean of 0.7 and 0.9 reaches 0.8.
const ROUNDING: f64 = 1e-12;

pub struct Signatures {
    tests: Vec<Signature>,
    arms: Vec<Arm>,
}

#[derive(Default)]
struct Signature {
    is_blank: bool,
    blocks: FixedBitSet,
    pairs: FixedBitSet,
    /// The arms of the decisions that the test ran, ascending.
    arms: Vec<u32>,
    /// CF and DF of each of `arms`.
    factors: Vec<[f64; 2]>,
}

/// One target of a decision, seen as the conditional "this target or another". Both arms of a conditional have the
/// same spread, so it needs only one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Arm {
    /// How many arms its decision has. Together they weigh as one conditional.
    siblings: u16,
    is_in_loop: bool,
}

/// P1 to P4.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights(pub [f64; 4]);

impl Weights {
    /// The types that the measures with a weight are worked out from.
    pub fn types(self) -> ProfileTypes {
        let sources = [ProfileType::Bb, ProfileType::Bbe, ProfileType::Dup, ProfileType::Bbe];
        let weighted = sources.into_iter().zip(self.0).filter(|&(_, weight)| weight != 0.0);
        weighted.fold(ProfileTypes::NONE, |types, (kind, _)| types.union(kind.into()))
    }

    /// The weighted sum of M1 and M3, or of M2 and M4, over the number of nonzero weights.
    fn combine(self, first: usize, measures: [f64; 2]) -> Option<f64> {
        let weights = [self.0[first], self.0[first + 2]];
        let nonzero = weights.iter().filter(|&&weight| weight != 0.0).count();
        (nonzero > 0).then(|| (weights[0] * measures[0] + weights[1] * measures[1]) / nonzero as f64)
    }

    fn equivalence(self, overlaps: [f64; 2]) -> f64 {
        self.combine(0, overlaps).unwrap_or(1.0)
    }

    fn divergence(self, spreads: [f64; 2]) -> f64 {
        self.combine(1, spreads).unwrap_or(0.0)
    }
}

impl FromStr for Weights {
    type Err = &'static str;

    fn from_str(list: &str) -> Result<Self, Self::Err> {
        let weight = |text: &str| text.trim().parse().ok().filter(|weight: &f64| weight.is_finite() && *weight >= 0.0);
        let weights = list.split(',').map(weight).collect::<Option<Vec<_>>>().and_then(|all| all.try_into().ok());
        let weights = weights.filter(|&weights| weights != [0.0; 4]).map(Self);
        weights.ok_or("give four numbers such as 1,0,1,0, none negative and not all zero")
    }
}

/// When tests may share a group.
#[derive(Clone, Copy, Debug)]
pub struct Grouping {
    pub weights: Weights,
    pub min_equivalence: f64,
    pub max_divergence: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comparison {
    /// M1 to M4.
    pub measures: [f64; 4],
    /// A blank test is equivalent to none, whatever the weights.
    has_blank: bool,
}

impl Comparison {
    pub fn equivalence(self, weights: Weights) -> f64 {
        if self.has_blank { 0.0 } else { weights.equivalence([self.measures[0], self.measures[2]]) }
    }

    pub fn divergence(self, weights: Weights) -> f64 {
        weights.divergence([self.measures[1], self.measures[3]])
    }

    /// The equivalence that is missing, plus the divergence.
    pub(crate) fn difference(self, weights: Weights) -> f64 {
        weights.equivalence([1.0; 2]) - self.equivalence(weights) + self.divergence(weights)
    }
}

impl Signatures {
    pub fn compare(&self, a: usize, b: usize) -> Comparison {
        let ([m1, m3], [m2, m4]) = (self.overlaps(a, b), self.spreads(a, b));
        let has_blank = self.is_blank(a) || self.is_blank(b);
        Comparison { measures: if has_blank { [0.0; 4] } else { [m1, m2, m3, m4] }, has_blank }
    }

    /// See [`difa_features::is_blank`].
    pub fn is_blank(&self, test: usize) -> bool {
        self.tests[test].is_blank
    }

    /// Each test, in order, joins the first group with all of whose tests it may be grouped. A blank test stays alone.
    pub fn groups(&self, grouping: &Grouping) -> Vec<Vec<usize>> {
        let Grouping { weights, min_equivalence, max_divergence } = *grouping;
        let may_join = |a: usize, b: usize| {
            weights.equivalence(self.overlaps(a, b)) >= min_equivalence * (1.0 - ROUNDING)
                && weights.divergence(self.spreads(a, b)) <= max_divergence * (1.0 + ROUNDING)
        };
        // Where only full equivalence will do, as by default, only tests with the same sets need comparing.
        let needs_same_sets = min_equivalence >= weights.equivalence([1.0; 2]);
        let mut buckets = FxHashMap::<_, Vec<usize>>::default();
        for (test, signature) in self.tests.iter().enumerate() {
            let key = |measure: usize, set| (needs_same_sets && weights.0[measure] != 0.0).then_some(set);
            let alone = signature.is_blank.then_some(test);
            buckets.entry((alone, key(0, &signature.blocks), key(2, &signature.pairs))).or_default().push(test);
        }
        let first_fit = |tests: Vec<usize>| {
            let mut groups: Vec<Vec<usize>> = Vec::new();
            for test in tests {
                let fits = |group: &Vec<usize>| group.iter().all(|&member| may_join(member, test));
                match groups.par_iter().with_min_len(64).position_first(fits) {
                    Some(group) => groups[group].push(test),
                    None => groups.push(vec![test]),
                }
            }
            groups
        };
        let mut groups: Vec<_> = buckets.into_values().flat_map(first_fit).collect();
        groups.sort_by_key(|group| group[0]);
        groups
    }

    /// M1 and M3.
    fn overlaps(&self, a: usize, b: usize) -> [f64; 2] {
        let (a, b) = (&self.tests[a], &self.tests[b]);
        [(&a.blocks, &b.blocks), (&a.pairs, &b.pairs)].map(|(a, b)| match a.union_count(b) {
            0 => 1.0,
            all => a.intersection_count(b) as f64 / all as f64,
        })
    }

    /// M2 and M4.
    fn spreads(&self, a: usize, b: usize) -> [f64; 2] {
        let (a, b) = (&self.tests[a], &self.tests[b]);
        let (mut sums, mut decisions) = ([0.0; 2], [0.0; 2]);
        let mut in_b = 0;
        for (&id, a_factors) in a.arms.iter().zip(&a.factors) {
            in_b += b.arms[in_b..].iter().take_while(|&&other| other < id).count();
            if b.arms.get(in_b) == Some(&id) {
                let arm = self.arms[id as usize];
                let share = 1.0 / f64::from(arm.siblings);
                for factor in 0..1 + usize::from(arm.is_in_loop) {
                    // Two values each lie half their difference from their mean.
                    sums[factor] += share * (a_factors[factor] - b.factors[in_b][factor]).powi(2) / 2.0;
                    decisions[factor] += share;
                }
            }
        }
        [0, 1].map(|factor| if decisions[factor] > 0.0 { sums[factor] / decisions[factor] } else { 0.0 })
    }
}
