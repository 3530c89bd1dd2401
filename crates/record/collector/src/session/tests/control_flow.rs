//! A method's post-dominators and endless loops, straight from their definitions. Blocks go by their first steps.

use super::program::Method;
use std::collections::{BTreeMap, BTreeSet};

const EXIT: u32 = u32::MAX;

type Graph = BTreeMap<u32, Vec<u32>>;

pub struct ControlFlow {
    /// By step.
    blocks: Vec<u32>,
    /// By block: those that it post-dominates, itself included.
    post_dominated: BTreeMap<u32, BTreeSet<u32>>,
    /// The blocks of each loop with no way out, by its header.
    endless_loops: BTreeMap<u32, BTreeSet<u32>>,
}

/// The blocks on the ways from `from` that do not enter `avoided`.
fn reachable(graph: &Graph, from: u32, avoided: Option<u32>) -> BTreeSet<u32> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![from]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && found.insert(block) {
            pending.extend(graph.get(&block).into_iter().flatten());
        }
    }
    found
}

impl ControlFlow {
    pub fn of(method: &Method) -> Self {
        let (ranges, mut successors) = (method.blocks(), Graph::new());
        for range in &ranges {
            let next: Vec<_> = method.successors(range.end - 1).collect();
            successors.insert(range.start, if next.is_empty() { vec![EXIT] } else { next });
        }
        let ahead: BTreeMap<_, _> =
            successors.keys().map(|&block| (block, reachable(&successors, block, None))).collect();
        let is_endless_loop = |header: &u32, blocks: &BTreeSet<u32>| {
            blocks.first() == Some(header) && blocks.iter().all(|block| ahead.get(block) == Some(blocks))
        };
        let mut endless_loops = ahead.clone();
        endless_loops.retain(|header, blocks| is_endless_loop(header, blocks));
        let mut predecessors = Graph::new();
        for (block, targets) in &successors {
            for target in targets {
                let goes_round = endless_loops.get(target).is_some_and(|blocks| blocks.contains(block));
                predecessors.entry(if goes_round { EXIT } else { *target }).or_default().push(*block);
            }
        }
        let all: BTreeSet<_> = successors.into_keys().collect();
        Self {
            blocks: ranges.iter().flat_map(|range| range.clone().map(|_| range.start)).collect(),
            post_dominated: all
                .iter()
                .map(|&block| (block, &all - &reachable(&predecessors, EXIT, Some(block))))
                .collect(),
            endless_loops,
        }
    }

    pub fn block_of(&self, step: u32) -> u32 {
        self.blocks[step as usize]
    }

    pub fn post_dominates(&self, later: u32, block: u32) -> bool {
        self.post_dominated[&later].contains(&block)
    }

    pub fn heads_endless_loop_of(&self, header: u32, block: u32) -> bool {
        self.endless_loops.get(&header).is_some_and(|blocks| blocks.contains(&block))
    }
}
