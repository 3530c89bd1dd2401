//! The conditionals and switches of a class.

use az::StrictAs;
use difa_model::{BlockEnd, BlockInfo, ClassInfo};
use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use rustc_hash::FxHashMap;

pub(super) struct Decision {
    /// Of the block that it ends.
    pub offset: u16,
    /// Two or more, all different.
    pub targets: Vec<u16>,
    /// Whether its block is on a cycle of normal edges.
    pub is_in_loop: bool,
}

/// By method signature.
pub(super) type ClassDecisions = FxHashMap<String, Vec<Decision>>;

pub(super) fn of_class(class: ClassInfo) -> ClassDecisions {
    class.methods.into_iter().map(|method| (method.signature, of_method(&method.blocks))).collect()
}

fn of_method(blocks: &[BlockInfo]) -> Vec<Decision> {
    let index = |offset: u16| {
        blocks.binary_search_by_key(&offset, |block| block.offset).ok().map(|index| index.strict_as::<u32>())
    };
    let edges = (blocks.iter().zip(0..))
        .flat_map(|(block, from)| block.end.targets().into_iter().filter_map(index).map(move |to| (from, to)));
    let mut is_on_cycle = vec![false; blocks.len()];
    for component in kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges)) {
        component.iter().for_each(|block| is_on_cycle[block.index()] = component.len() > 1);
    }
    let decision = |(block, is_on_cycle): (&BlockInfo, bool)| {
        let mut targets = block.end.targets();
        targets.dedup();
        let is_in_loop = is_on_cycle || targets.contains(&block.offset);
        let decides = matches!(block.end, BlockEnd::Conditional { .. } | BlockEnd::Switch(_)) && targets.len() > 1;
        decides.then_some(Decision { offset: block.offset, targets, is_in_loop })
    };
    blocks.iter().zip(is_on_cycle).filter_map(decision).collect()
}
