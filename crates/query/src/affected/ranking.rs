//! Orders the tests that are due by how likely each is to fail, given that those before it passed.

use super::comparison::Comparison;
use super::edit::Parting;
use super::run::Run;
use difa_model::{Place, Statement};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::{BTreeSet, BinaryHeap};
use std::hash::{BuildHasher, Hash};

/// What a test shares with few others makes it likelier to be the one that notices. Each kind is further from the change.
#[derive(Clone, Copy)]
enum Trait {
    /// A place where it came to the change, or else the cause that selected it.
    Parting,
    /// A block that it ran and that the new code lacks.
    LostBlock,
    /// An edge into or out of either.
    NearEdge,
    /// How often it ran either, as a power of two.
    NearCount,
    /// An edge of a changed method.
    MethodEdge,
    /// All its edges in a changed method together.
    MethodPath,
    /// An edge of another method of a changed class.
    ClassEdge,
    /// Any method of the program.
    Method,
}

const TRAITS: usize = 8;
const TRAIT_WEIGHTS: [f64; TRAITS] = [1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0];
/// Keeps a test that has no trait of some kind from having no chance.
const FLOOR: f64 = 0.01;
/// What is left of a trait's worth each time that a test with it is picked.
const DECAY: f64 = 0.5;

#[derive(Default)]
pub struct Evidence {
    traits: [Vec<u64>; TRAITS],
    /// What speaks for the test whichever others are picked.
    facts: Vec<f64>,
}

impl Evidence {
    /// `reached` are the changed methods in which it came to a change, and `observed` the slice of its assertions.
    pub fn of(
        comparison: &Comparison,
        run: &Run,
        reached: &[u32],
        observed: Option<&[Statement]>,
        cause: &str,
    ) -> Self {
        let mut evidence = Self::default();
        let (mut steps, mut changed_steps, mut is_observed, mut is_method_observed, mut is_direct, mut test_blocks) =
            (0, 0, false, false, false, 0);
        for (index, (class, signature, counts)) in (0..).zip(run.each_method()) {
            let method = FxBuildHasher.hash_one((&class.name, signature));
            let blocks = || counts.blocks.iter().flatten();
            let edges = || counts.edges.iter().flatten().map(|(&edge, _)| edge);
            if class.is_test_code {
                test_blocks += blocks().count();
                let ops = comparison.old.get(class.checksum).body(signature).into_iter().flat_map(|body| &body.ops);
                is_direct |= ops.flat_map(|op| &op.members).any(|callee| {
                    reached.iter().any(|&it| run.names.methods[it as usize].signature == callee.signature)
                });
            } else {
                evidence.add(Trait::Method, method);
                steps += blocks().map(|(_, count)| count).sum::<u64>();
            }
            let Some(edit) = comparison.edit(class.checksum, signature).filter(|_| reached.contains(&index)) else {
                if comparison.changes.contains_key(&class.checksum) {
                    edges().chain([(0, 0)]).for_each(|edge| evidence.add(Trait::ClassEdge, (method, edge)));
                }
                continue;
            };
            let info = comparison.old.get(class.checksum).info.method(signature);
            let mut near: BTreeSet<_> =
                edit.lost_blocks.iter().copied().filter(|&it| counts.may_have_run(it)).collect();
            near.iter().for_each(|block| evidence.add(Trait::LostBlock, (method, block)));
            for &parting in edit.partings.iter().filter(|&&parting| counts.may_have_passed(parting, info)) {
                evidence.add(Trait::Parting, (method, parting));
                let (Parting::Block(block) | Parting::Edge(_, block) | Parting::Failure(block)) = parting;
                near.insert(block);
            }
            for edge in edges() {
                evidence.add(Trait::MethodEdge, (method, edge));
                if near.contains(&edge.0) || near.contains(&edge.1) {
                    evidence.add(Trait::NearEdge, (method, edge));
                }
            }
            evidence.add(Trait::MethodPath, (method, edges().collect::<Vec<_>>()));
            for (block, count) in blocks().filter(|(block, _)| near.contains(block)) {
                evidence.add(Trait::NearCount, (method, block, count.ilog2()));
                changed_steps += count;
            }
            let lines: Vec<_> = info
                .iter()
                .flat_map(|it| &it.blocks)
                .filter(|it| near.contains(&it.offset))
                .flat_map(|it| &it.lines)
                .collect();
            let is_near =
                |it: &Statement| it.method == index && matches!(it.place, Place::Line(line) if lines.contains(&&line));
            is_observed |= observed.is_some_and(|statements| statements.iter().any(is_near));
            is_method_observed |= observed.is_some_and(|statements| statements.iter().any(|it| it.method == index));
        }
        if reached.is_empty() {
            evidence.add(Trait::Parting, cause);
        }
        evidence.facts = vec![
            steps as f64,
            changed_steps as f64,
            f64::from(is_observed),
            f64::from(is_method_observed),
            f64::from(observed.is_some()),
            f64::from(is_direct),
            test_blocks as f64,
            reached.len() as f64,
        ];
        evidence
    }

    fn add(&mut self, kind: Trait, what: impl Hash) {
        self.traits[kind as usize].push(FxBuildHasher.hash_one((kind as u8, what)));
    }

    fn score(&self, worth: &FxHashMap<u64, f64>) -> f64 {
        let sums = self.traits.iter().map(|traits| traits.iter().map(|it| worth[it]).sum::<f64>());
        let by_facts = self.facts.first().map_or(0.0, |steps| -0.1 * steps.ln_1p());
        by_facts + sums.zip(TRAIT_WEIGHTS).map(|(sum, weight)| weight * (FLOOR + sum).ln()).sum::<f64>()
    }
}

/// Positions in `tests`, best first. Each test has a number that breaks ties.
pub fn rank(tests: &[(&Evidence, u64)]) -> Vec<usize> {
    let mut worth = FxHashMap::<u64, f64>::default();
    tests.iter().flat_map(|(it, _)| it.traits.iter().flatten()).for_each(|&it| *worth.entry(it).or_default() += 1.0);
    worth.values_mut().for_each(|count| *count = count.recip());
    // Whole numbers can be ordered, and hide the last digits, in which equal sums may differ.
    let entry = |test: usize, worth: &_| ((tests[test].0.score(worth) * 1e6) as i64, tests[test].1, test);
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
