//! When decisions close, from a method's post-dominator tree.
//!
//! The tree is numbered in preorder, so "post-dominates" is a test of whether a number lies in an interval.

use az::StrictAs;
use difa_model::{BlockEnd, BlockInfo};
use petgraph::algo::{dominators, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};

/// A block's subtree of the post-dominator tree, and a loop with no way out (0 for none).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DominatorRange {
    first: u32,
    last: u32,
    endless_loop: u32,
}

impl DominatorRange {
    fn contains(self, other: Self) -> bool {
        (self.first..=self.last).contains(&other.first)
    }

    /// Whether entering this block closes a decision that lasts until `until`.
    #[inline]
    pub fn closes(self, until: Self) -> bool {
        self.contains(until) || (self.endless_loop != 0 && self.endless_loop == until.endless_loop)
    }

    /// Whether whatever closes this decision closes `outer` too, so that `outer` can never be innermost again.
    #[inline]
    pub fn outlasts(self, outer: Self) -> bool {
        self.contains(outer) && self.endless_loop == outer.endless_loop
    }
}

pub struct ControlFlow {
    /// By block, and last for the exit. `endless_loop` is the loop that the block is in: its header, plus one.
    extents: Vec<DominatorRange>,
    parents: Vec<usize>,
    ends_a_decision: Vec<bool>,
}

impl ControlFlow {
    pub fn of(blocks: &[BlockInfo]) -> Self {
        let exit = blocks.len();
        let index_of = |offset: u16| blocks.binary_search_by_key(&offset, |block| block.offset).unwrap_or(exit);
        let successors_of = |block: &BlockInfo| match block.end.targets() {
            targets if targets.is_empty() => vec![exit],
            targets => targets.into_iter().map(index_of).collect(),
        };
        let mut successors: Vec<Vec<usize>> = blocks.iter().map(successors_of).collect();
        let mut extents = vec![DominatorRange { first: 0, last: 0, endless_loop: 0 }; exit + 1];
        for component in kosaraju_scc(&reversed_graph(&successors)) {
            let mut members: Vec<_> = component.iter().map(|node| node.index()).collect();
            members.sort_unstable();
            let stays_inside =
                |&block: &usize| successors[block].iter().all(|next| members.binary_search(next).is_ok());
            if members[0] != exit && members.iter().all(stays_inside) {
                for &block in &members {
                    extents[block].endless_loop = members[0].strict_as::<u32>() + 1;
                    successors[block].iter_mut().filter(|next| **next == members[0]).for_each(|next| *next = exit);
                }
            }
        }

        let tree = dominators::simple_fast(&reversed_graph(&successors), NodeIndex::new(exit));
        let parent = |block| tree.immediate_dominator(NodeIndex::new(block)).map_or(exit, NodeIndex::index);
        let parents: Vec<_> = (0..=exit).map(parent).collect();
        let mut children = vec![Vec::new(); exit + 1];
        (0..exit).for_each(|block| children[parents[block]].push(block));
        let (mut pending, mut number) = (vec![(exit, true)], 0);
        while let Some((block, is_opening)) = pending.pop() {
            if is_opening {
                number += 1;
                extents[block].first = number;
                pending.push((block, false));
                pending.extend(children[block].iter().map(|&child| (child, true)));
            } else {
                extents[block].last = number;
            }
        }
        let decides = |&block: &usize| matches!(blocks[block].end, BlockEnd::Conditional { .. } | BlockEnd::Switch(_));
        let ends_a_decision = children.iter().map(|children| children.iter().any(decides)).collect();
        Self { extents, parents, ends_a_decision }
    }

    /// How long the decision that ends `block` lasts.
    pub fn decision(&self, block: u16) -> DominatorRange {
        self.until(self.parents[usize::from(block)], block)
    }

    /// How long the decision lasts that opens when an exception that surfaced in one block enters a handler.
    pub fn handler_decision(&self, surfaced: u16, handler: u16) -> DominatorRange {
        let mut ancestors = std::iter::successors(Some(usize::from(handler)), |&block| Some(self.parents[block]));
        let common = ancestors.find(|&block| self.extents[block].contains(self.extents[usize::from(surfaced)]));
        self.until(common.expect("the exit post-dominates every block"), surfaced)
    }

    fn until(&self, closer: usize, opened_in: u16) -> DominatorRange {
        DominatorRange { endless_loop: self.extents[usize::from(opened_in)].endless_loop, ..self.extents[closer] }
    }

    /// What entering `block` closes, or `None` if it can close nothing. Only an exception skips a block that would.
    pub fn entry(&self, block: u16, has_handlers: bool) -> Option<DominatorRange> {
        let extent = self.extents[usize::from(block)];
        let is_header = extent.endless_loop == u32::from(block) + 1;
        (is_header || has_handlers || self.ends_a_decision[usize::from(block)])
            .then_some(DominatorRange { endless_loop: if is_header { extent.endless_loop } else { 0 }, ..extent })
    }
}

fn reversed_graph(successors: &[Vec<usize>]) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    let nodes: Vec<_> = (0..=successors.len()).map(|_| graph.add_node(())).collect();
    for (block, successors) in successors.iter().enumerate() {
        graph.extend_with_edges(successors.iter().map(|&next| (nodes[next], nodes[block])));
    }
    graph
}
