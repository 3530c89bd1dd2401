//! What each way out of a decision would do, by its method's code alone.

use crate::checks::blocks::{parts_of, place_of, successors};
use crate::checks::callees::{only_reports, split};
use difa_model::{Act, BlockInfo, MethodOutline, Part, Place};
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::BTreeSet;

/// The blocks from one target of a decision up to where its ways meet again.
pub(crate) struct Way {
    pub decision: Place,
    /// The offset of its first block, and those of the other ways'.
    pub target: u16,
    pub other_targets: Vec<u16>,
    /// Each change of a local, with a statement of the method that may read the result.
    pub locals: BTreeSet<(Change, u32, Place)>,
    pub effects: Effects,
    pub throws: bool,
    pub returns: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    Value,
    /// Of the object or array that the variable refers to.
    Contents,
    /// Likewise, but only if this callee is untraced. What a traced one does to its receiver shows in its fields.
    Receiver(u32),
}

/// What code does that outlasts its activation. The numbers are an outline's.
#[derive(Default)]
pub(crate) struct Effects {
    pub fields: BTreeSet<(Change, u32)>,
    pub callees: BTreeSet<u32>,
}

impl Effects {
    pub fn of<'p>(outline: &MethodOutline, parts: impl Iterator<Item = &'p Part>) -> Self {
        let mut effects = Self::default();
        for part in parts {
            let of_contents = change_of_contents(outline, part);
            for act in &part.acts {
                match *act {
                    Act::WritesField(field) => _ = effects.fields.insert((Change::Value, field)),
                    Act::ReadsField(field) => effects.fields.extend(of_contents.map(|change| (change, field))),
                    Act::Calls(callee) => _ = effects.callees.insert(callee),
                    _ => {}
                }
            }
        }
        effects
    }
}

pub(crate) fn ways(outline: &MethodOutline, blocks: &[BlockInfo]) -> Vec<Way> {
    let next: Vec<Vec<_>> = (0..blocks.len()).map(|block| successors(blocks, block).collect()).collect();
    let (flow, meetings) = (LocalFlow::new(outline, blocks, &next), meetings(&next));
    let mut ways = Vec::new();
    for (block, targets) in next.iter().enumerate().filter(|(_, targets)| targets.len() > 1) {
        let Some(decision) = parts_of(outline, block).last().map(|part| place_of(part, blocks)) else { continue };
        for &target in targets {
            let within = reached(&next, [target], |it| Some(it) != meetings[block]);
            let parts = || within.iter().flat_map(|&it| parts_of(outline, it));
            let does = |is_meant: fn(&Act) -> bool| parts().flat_map(|part| &part.acts).any(is_meant);
            ways.push(Way {
                decision,
                target: blocks[target].offset,
                other_targets: targets.iter().filter(|&&it| it != target).map(|&it| blocks[it].offset).collect(),
                locals: flow.readers_after(&within),
                effects: Effects::of(outline, parts()),
                throws: does(|act| *act == Act::Throws),
                returns: does(|act| matches!(act, Act::Returns { .. })),
            });
        }
    }
    ways
}

/// By block: the nearest one through which every path to the method's exit goes, if there is one.
fn meetings(next: &[Vec<usize>]) -> Vec<Option<usize>> {
    let (exit, mut reversed) = (next.len(), DiGraph::<(), (), usize>::default());
    (0..=exit).for_each(|_| _ = reversed.add_node(()));
    for (block, targets) in next.iter().enumerate() {
        for &target in targets.iter().chain(targets.is_empty().then_some(&exit)) {
            reversed.add_edge(target.into(), block.into(), ());
        }
    }
    let tree = simple_fast(&reversed, exit.into());
    (0..exit).map(|block| tree.immediate_dominator(block.into()).map(NodeIndex::index)).collect()
}

/// The blocks that lie on paths from `starts` through blocks that `may_enter`.
fn reached(
    next: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
    may_enter: impl Fn(usize) -> bool,
) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(starts));
    while let Some(block) = pending.pop() {
        if may_enter(block) && seen.insert(block) {
            pending.extend(&next[block]);
        }
    }
    seen
}

/// By block: each local that it changes, with the statements outside it that may read the result.
struct LocalFlow(Vec<Vec<(Change, u32, BTreeSet<Place>)>>);

impl LocalFlow {
    fn new(outline: &MethodOutline, blocks: &[BlockInfo], next: &[Vec<usize>]) -> Self {
        // A handler may be entered from anywhere.
        let handlers = outline.parts.iter().filter(|part| part.starts_handler).map(|part| usize::from(part.block));
        let handlers = Vec::from_iter(handlers);
        let acts = |block| parts_of(outline, block).iter().flat_map(|part| part.acts.iter().map(move |it| (part, *it)));
        let readers = |block: usize, local: u32| {
            let (mut found, mut seen) = (BTreeSet::new(), vec![false; blocks.len()]);
            let mut pending = [&next[block][..], &handlers].concat();
            while let Some(block) = pending.pop() {
                if !std::mem::replace(&mut seen[block], true) {
                    let unchanged = acts(block).take_while(|it| it.1 != Act::WritesLocal(local));
                    found
                        .extend(unchanged.filter(|it| it.1 == Act::ReadsLocal(local)).map(|it| place_of(it.0, blocks)));
                    if acts(block).all(|it| it.1 != Act::WritesLocal(local)) {
                        pending.extend(&next[block]);
                    }
                }
            }
            found
        };
        let of_block = |block| {
            let change = |(part, act)| match act {
                Act::WritesLocal(local) => Some((Change::Value, local)),
                Act::ReadsLocal(local) => change_of_contents(outline, part).map(|change| (change, local)),
                _ => None,
            };
            let changes = BTreeSet::from_iter(acts(block).filter_map(change));
            changes.into_iter().map(|(change, local)| (change, local, readers(block, local))).collect()
        };
        Self((0..blocks.len()).map(of_block).collect())
    }

    fn readers_after(&self, blocks: &BTreeSet<usize>) -> BTreeSet<(Change, u32, Place)> {
        let changes = blocks.iter().flat_map(|&block| &self.0[block]);
        changes.flat_map(|(change, local, readers)| readers.iter().map(|&it| (*change, *local, it))).collect()
    }
}

/// What a part may do to the objects in the variables that it reads.
fn change_of_contents(outline: &MethodOutline, part: &Part) -> Option<Change> {
    let callee = |act: &Act| if let Act::Calls(it) = *act { Some((it, &*outline.callees[it as usize])) } else { None };
    let callees = || part.acts.iter().filter_map(callee);
    let change = |(number, callee): (u32, &str)| {
        let (class, name) = split(callee);
        let signature = &callee[class.len() + 1..];
        let is_made_here = callees().any(|it| split(it.1) == (class, "<init>"));
        let parameters = signature[name.len()..].split(')').next().unwrap_or_default();
        let takes_object = parameters.replace("Ljava/lang/String;", "").contains(['L', '[']);
        let change = match difa_instrument::writes_contents(class, signature) {
            Some(writes) => writes.then_some(Change::Contents),
            None => Some(if takes_object { Change::Contents } else { Change::Receiver(number) }),
        };
        change.filter(|_| !is_made_here && !class.starts_with("java.lang.invoke.") && !only_reports(callee))
    };
    part.acts.contains(&Act::WritesElement).then_some(Change::Contents).or_else(|| callees().filter_map(change).min())
}
