//! Orders the tests that are due by how likely each is to fail, given that those before it passed.

use crate::differences::comparison::Comparison;
use crate::differences::edit::ChangePoint;
use crate::world::run::Run;
use az::SaturatingAs;
use difa_model::{Place, Statement};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::{BTreeSet, BinaryHeap};
use std::hash::{BuildHasher, Hash};

/// What a test shares with few others makes it likelier to be the one that notices.
#[derive(Clone, Copy)]
enum Trait {
    /// A block that it ran and that the new code lacks.
    LostBlock,
    /// An edge into or out of such a block, or of one where it came to the change.
    NearEdge,
    /// How often it ran either, as a power of two.
    NearCount,
    /// All its edges in a changed method together, or else the cause that selected it.
    Path,
}

const TRAITS: usize = 4;
/// `scripts/studies/defects4j/regressions.py` fits these, but for the last fact's, which its recordings cannot teach.
const TRAIT_WEIGHTS: [f64; TRAITS] = [0.39, 0.89, 0.58, 0.74];
const FACT_WEIGHTS: [f64; 2] = [-0.56, 0.5];
/// Keeps a test that has no trait of some kind from having no chance.
const FLOOR: f64 = 0.01;
/// What is left of a trait's worth each time that a test with it is picked.
const DECAY: f64 = 0.5;

#[derive(Default)]
pub struct Evidence {
    /// By kind.
    pub traits: [Vec<u64>; TRAITS],
    /// What holds whichever others are picked: the log of how many blocks of the program it ran, and whether the change
    /// is in the slice of its assertions.
    pub facts: [f64; 2],
}

impl Evidence {
    /// `reached` are the changed methods in which it came to a change, and `observed` the slice of its assertions.
    pub(crate) fn of(
        comparison: &Comparison,
        run: &Run,
        reached: &[u32],
        observed: Option<&[Statement]>,
        cause: &str,
    ) -> Self {
        let (mut evidence, mut steps, mut is_observed) = (Self::default(), 0, false);
        for (index, (class, signature, counts)) in (0..).zip(run.each_method()) {
            let blocks = || counts.blocks.iter().flatten();
            if !class.is_test_code {
                steps += blocks().map(|(_, count)| count).sum::<u64>();
            }
            let Some(edit) = reached.contains(&index).then(|| comparison.edit(class.checksum, signature)).flatten()
            else {
                continue;
            };
            let method = FxBuildHasher.hash_one((&class.name, signature));
            let info = comparison.old.get(class.checksum).info.method(signature);
            let mut near: BTreeSet<_> =
                edit.lost_blocks.iter().copied().filter(|&it| counts.may_have_run(it)).collect();
            near.iter().for_each(|block| evidence.add(Trait::LostBlock, (method, block)));
            for &point in edit.change_points.iter().filter(|&&point| counts.may_have_passed(point, info)) {
                let (ChangePoint::Block(block) | ChangePoint::Edge(_, block) | ChangePoint::Failure(block)) = point;
                near.insert(block);
            }
            let edges: Vec<_> = counts.edges.iter().flatten().map(|(&edge, _)| edge).collect();
            for edge in edges.iter().filter(|edge| near.contains(&edge.0) || near.contains(&edge.1)) {
                evidence.add(Trait::NearEdge, (method, edge));
            }
            evidence.add(Trait::Path, (method, edges));
            for (block, count) in blocks().filter(|(block, _)| near.contains(block)) {
                evidence.add(Trait::NearCount, (method, block, count.ilog2()));
            }
            let near_blocks = || info.iter().flat_map(|it| &it.blocks).filter(|it| near.contains(&it.offset));
            let is_near = |it: &Statement| {
                it.method == index
                    && matches!(it.place, Place::Line(line) if near_blocks().any(|block| block.lines.contains(&line)))
            };
            is_observed |= observed.is_some_and(|statements| statements.iter().any(is_near));
        }
        if reached.is_empty() {
            evidence.add(Trait::Path, cause);
        }
        evidence.facts = [(steps as f64).ln_1p(), f64::from(is_observed)];
        evidence
    }

    fn add(&mut self, kind: Trait, what: impl Hash) {
        self.traits[kind as usize].push(FxBuildHasher.hash_one((kind as u8, what)));
    }

    fn score(&self, worth: &FxHashMap<u64, f64>) -> f64 {
        let sums = self.traits.iter().map(|traits| traits.iter().map(|it| worth[it]).sum::<f64>());
        let by_facts = self.facts.iter().zip(FACT_WEIGHTS).map(|(fact, weight)| fact * weight).sum::<f64>();
        by_facts + sums.zip(TRAIT_WEIGHTS).map(|(sum, weight)| weight * (FLOOR + sum).ln()).sum::<f64>()
    }
}

/// Positions in `tests`, best first. Each test has a number that breaks ties.
pub fn rank(tests: &[(&Evidence, u64)]) -> Vec<usize> {
    let mut worth = FxHashMap::<u64, f64>::default();
    tests.iter().flat_map(|(it, _)| it.traits.iter().flatten()).for_each(|&it| *worth.entry(it).or_default() += 1.0);
    worth.values_mut().for_each(|count| *count = count.recip());
    // Whole numbers can be ordered, and hide the last digits, in which equal sums may differ.
    let entry =
        |test: usize, worth: &_| ((tests[test].0.score(worth) * 1e6).saturating_as::<i64>(), tests[test].1, test);
    let mut heap: BinaryHeap<_> = (0..tests.len()).map(|test| entry(test, &worth)).collect();
    let mut order = Vec::new();
    // Scores only fall, so one need be worked out again only when its test might win.
    while let Some((.., test)) = heap.pop() {
        let current = entry(test, &worth);
        if order.len() < MOST_WEIGHED_PICKS && heap.peek().is_some_and(|next| *next > current) {
            heap.push(current);
            continue;
        }
        order.push(test);
        tests[test].0.traits.iter().flatten().for_each(|it| *worth.get_mut(it).expect("it was counted") *= DECAY);
    }
    order
}

/// After this many, the rest follow in the order of their last scores, as each pick may cost a pass over all.
const MOST_WEIGHED_PICKS: usize = 100;
