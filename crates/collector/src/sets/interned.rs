//! Interned sets of small numbers, with memoised unions.
//!
//! A set is a radix tree whose nodes are shared (hash-consed), so a set that adds little to another costs a few nodes,
//! and a union skips every subtree that its two sides share. Each set also remembers the two that it was made from:
//! that is how profiles store it, and it lets [`Sets::compact`] drop the trees of sets that nothing holds any more.

use difa_model::SetTable;
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use xxhash_rust::xxh3::xxh3_128;

/// 0 is the empty set.
pub type Set = u32;

/// A leaf's bits, or the indexes of nodes of the level below. Node 0 of each level is empty.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Node([u32; WIDTH]);

impl PartialEq for Node {
    /// In vector registers, where the derived one calls `memcmp`.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |bits, (a, b)| bits | (a ^ b)) == 0
    }
}

const BRANCH_BITS: u32 = 5;
const WIDTH: usize = 1 << BRANCH_BITS;
const LEAF_BITS: u32 = BRANCH_BITS + 5;
const DROPPED: u32 = u32::MAX;
const SINGLE: u32 = u32::MAX;
const MAX_MEMO_ENTRIES: usize = 1 << 22;

struct Level {
    nodes: Vec<Node>,
    /// Each node's hash and index, so that growing the table reads no node.
    table: HashTable<(u32, u32)>,
    /// Of a prefix of the nodes. Only needed once trees have been dropped.
    digests: Vec<u128>,
}

impl Level {
    fn new() -> Self {
        Self { nodes: vec![Node::default()], table: HashTable::new(), digests: vec![0] }
    }

    fn intern(&mut self, node: Node) -> u32 {
        let spread = |hash: u32| u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let (hash, nodes) = (FxBuildHasher.hash_one(node.0) as u32, &mut self.nodes);
        let is_it = |&(known, at): &(u32, u32)| known == hash && nodes[at as usize] == node;
        let entry = self.table.entry(spread(hash), is_it, |&(hash, _)| spread(hash));
        let add = || {
            nodes.push(node);
            (hash, nodes.len() as u32 - 1)
        };
        entry.or_insert_with(add).get().1
    }
}

pub struct Sets {
    /// Leaves first, roots last.
    levels: Vec<Level>,
    /// By set.
    roots: Vec<u32>,
    /// By set: two earlier sets, or an element and [`SINGLE`].
    parts: Vec<[u32; 2]>,
    set_of_root: Vec<Set>,
    /// Sets whose trees were dropped, by their digest, so that equal sets stay one set.
    dropped: FxHashMap<u128, Set>,
    /// Two sets and their union. A newer entry replaces an older one.
    memo: Vec<[Set; 3]>,
    singles: Vec<Set>,
}

impl Sets {
    pub fn new() -> Self {
        Self {
            levels: vec![Level::new(), Level::new()],
            roots: vec![0],
            parts: vec![[0, 0]],
            set_of_root: vec![0],
            dropped: FxHashMap::default(),
            memo: vec![[0; 3]; 1 << 12],
            singles: Vec::new(),
        }
    }

    pub fn single(&mut self, element: u32) -> Set {
        if self.singles.len() <= element as usize {
            self.singles.resize(element as usize + 1, 0);
        }
        if self.singles[element as usize] == 0 {
            while u64::from(element) >> (LEAF_BITS + BRANCH_BITS * self.top() as u32) != 0 {
                self.add_level();
            }
            let root = self.build(self.top(), &[element]);
            self.singles[element as usize] = self.set_with_root(root, [element, SINGLE]);
        }
        self.singles[element as usize]
    }

    #[inline]
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        let (newer, older) = (a.max(b), a.min(b));
        if older == 0 || older == newer {
            return newer;
        }
        let slot = self.memo_slot(newer, older);
        match self.memo[slot] {
            [first, second, union] if (first, second) == (newer, older) => union,
            _ => self.compute_union(newer, older),
        }
    }

    #[inline]
    pub fn join(&mut self, [a, b, c, d]: [Set; 4], constant: Set) -> Set {
        // The newest set is likely to hold the others, which spares making unions that nothing else needs.
        let (a, b, c, d) = (a.max(b), a.min(b), c.max(d), c.min(d));
        let (a, c, b, d) = (a.max(c), a.min(c), b.max(d), b.min(d));
        [b.max(c), b.min(c), d, constant].into_iter().fold(a, |union, set| self.union(union, set))
    }

    #[inline]
    fn memo_slot(&self, newer: Set, older: Set) -> usize {
        let mixed = (u64::from(newer) << 32 | u64::from(older)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed >> 40) as usize & (self.memo.len() - 1)
    }

    #[inline(never)]
    fn compute_union(&mut self, newer: Set, older: Set) -> Set {
        let (a, b) = (self.root(newer), self.root(older));
        let root = self.merge(self.top(), a, b);
        let union = self.set_with_root(root, [newer, older]);
        if self.roots.len() * 4 > self.memo.len() && self.memo.len() < MAX_MEMO_ENTRIES {
            // A slot's index only gains a high bit, so each entry is right in one of its two copies.
            self.memo.extend_from_within(..);
        }
        let slot = self.memo_slot(newer, older);
        self.memo[slot] = [newer, older, union];
        union
    }

    fn top(&self) -> usize {
        self.levels.len() - 1
    }

    /// `a` and `b` differ, and neither is empty.
    fn merge(&mut self, level: usize, a: u32, b: u32) -> u32 {
        let nodes = &self.levels[level].nodes;
        let (left, right) = (nodes[a as usize], nodes[b as usize]);
        // Right for leaves, and for children that are equal or of which one is empty.
        let mut merged = Node(std::array::from_fn(|at| left.0[at] | right.0[at]));
        if level > 0 {
            let differs = |at: usize| left.0[at] != right.0[at] && left.0[at] != 0 && right.0[at] != 0;
            let mut differing = (0..WIDTH).fold(0u32, |mask, at| mask | u32::from(differs(at)) << at);
            while differing != 0 {
                let at = differing.trailing_zeros() as usize % WIDTH;
                merged.0[at] = self.merge(level - 1, left.0[at], right.0[at]);
                differing &= differing - 1;
            }
        }
        match merged {
            _ if merged == left => a,
            _ if merged == right => b,
            _ => self.levels[level].intern(merged),
        }
    }

    /// The node for sorted elements that all fall under one node of this level.
    fn build(&mut self, level: usize, elements: &[u32]) -> u32 {
        let mut node = Node::default();
        if level == 0 {
            elements.iter().for_each(|element| node.0[(element / 32) as usize % WIDTH] |= 1 << (element % 32));
        } else {
            let child = |element: &u32| (element >> (LEAF_BITS + BRANCH_BITS * (level as u32 - 1))) as usize % WIDTH;
            for group in elements.chunk_by(|a, b| child(a) == child(b)) {
                node.0[child(&group[0])] = self.build(level - 1, group);
            }
        }
        self.levels[level].intern(node)
    }

    fn set_with_root(&mut self, root: u32, parts: [u32; 2]) -> Set {
        if let Some(&known) = self.set_of_root.get(root as usize).filter(|&&set| set != 0) {
            return known;
        }
        let revived = if self.dropped.is_empty() { None } else { Some(self.digest(root)) };
        let set = revived.and_then(|digest| self.dropped.remove(&digest)).unwrap_or_else(|| {
            self.parts.push(parts);
            self.roots.push(0);
            self.roots.len() as Set - 1
        });
        self.attach(set, root);
        set
    }

    fn attach(&mut self, set: Set, root: u32) {
        self.roots[set as usize] = root;
        if self.set_of_root.len() <= root as usize {
            self.set_of_root.resize(root as usize + 1, 0);
        }
        self.set_of_root[root as usize] = set;
    }

    #[inline]
    fn root(&mut self, set: Set) -> u32 {
        if self.roots[set as usize] == DROPPED { self.rebuild(set) } else { self.roots[set as usize] }
    }

    /// A memo can still name a set whose tree was dropped.
    #[cold]
    fn rebuild(&mut self, set: Set) -> u32 {
        let (mut pending, mut seen) = (vec![set], rustc_hash::FxHashSet::default());
        let (mut elements, mut roots) = (Vec::new(), Vec::new());
        while let Some(part) = pending.pop() {
            match self.parts[part as usize] {
                _ if !seen.insert(part) => {}
                _ if self.roots[part as usize] != DROPPED => roots.push(self.roots[part as usize]),
                [element, SINGLE] => elements.push(element),
                parts => pending.extend(parts),
            }
        }
        elements.sort_unstable();
        roots.extend((!elements.is_empty()).then(|| self.build(self.top(), &elements)));
        let root = roots.into_iter().reduce(|a, b| if a == b { a } else { self.merge(self.top(), a, b) });
        let root = root.expect("only the empty set has no parts");
        self.set_with_root(root, [0, 0]);
        root
    }

    fn add_level(&mut self) {
        let mut level = Level::new();
        self.set_of_root.clear();
        for set in 1..self.roots.len() as Set {
            if self.roots[set as usize] != DROPPED {
                let mut node = Node::default();
                node.0[0] = self.roots[set as usize];
                self.attach(set, level.intern(node));
            }
        }
        self.levels.push(level);
    }

    /// 128 bits that depend only on a set's elements.
    fn digest(&mut self, root: u32) -> u128 {
        for level in 0..self.levels.len() {
            let (below, rest) = self.levels.split_at_mut(level);
            let Level { nodes, digests, .. } = &mut rest[0];
            let digest = |node: &Node| match below.last() {
                None => xxh3_128(node.0.map(u32::to_le_bytes).as_flattened()),
                // So that adding a level changes no digest.
                Some(below) if node.0[1..] == [0; WIDTH - 1] => below.digests[node.0[0] as usize],
                Some(below) => xxh3_128(node.0.map(|child| below.digests[child as usize].to_le_bytes()).as_flattened()),
            };
            let known = digests.len();
            digests.extend(nodes[known..].iter().map(digest));
        }
        self.levels[self.top()].digests[root as usize]
    }

    pub fn set_count(&self) -> usize {
        self.roots.len()
    }

    /// Keeps only the trees of the sets marked as live.
    pub fn compact(&mut self, is_live: &[bool]) {
        self.digest(0);
        let fresh = self.levels.iter().map(|_| Level::new()).collect();
        let old = std::mem::replace(&mut self.levels, fresh);
        let mut moved: Vec<_> = old.iter().map(|level| vec![0; level.nodes.len()]).collect();
        self.set_of_root.clear();
        for set in 1..self.roots.len() as Set {
            let root = std::mem::replace(&mut self.roots[set as usize], DROPPED);
            if root == DROPPED {
                continue;
            }
            if is_live[set as usize] {
                let root = self.move_node(&old, &mut moved, self.top(), root);
                self.attach(set, root);
            } else {
                self.dropped.insert(old[self.top()].digests[root as usize], set);
            }
        }
        self.memo.fill([0; 3]);
    }

    fn move_node(&mut self, old: &[Level], moved: &mut [Vec<u32>], level: usize, index: u32) -> u32 {
        if index != 0 && moved[level][index as usize] == 0 {
            let mut node = old[level].nodes[index as usize];
            if level > 0 {
                node.0 = node.0.map(|child| self.move_node(old, moved, level - 1, child));
            }
            moved[level][index as usize] = self.levels[level].intern(node);
        }
        moved[level][index as usize]
    }

    pub fn tree_bytes(&self) -> usize {
        self.levels.iter().map(|level| level.nodes.len() * (size_of::<Node>() + 16) + level.digests.len() * 16).sum()
    }

    pub fn bytes(&self) -> usize {
        self.tree_bytes() + self.roots.len() * 16 + self.dropped.capacity() * 33 + self.memo.len() * 12
    }

    /// After this it can only tell the sets' ancestry.
    pub fn keep_only_ancestry(&mut self) {
        *self = Self { parts: std::mem::take(&mut self.parts), ..Self::new() };
    }

    /// Which sets the given ones were made from, themselves included.
    pub fn ancestry(&self, sets: impl Iterator<Item = Set>) -> Ancestry<'_> {
        let mut is_needed = vec![false; self.parts.len()];
        sets.for_each(|set| is_needed[set as usize] = true);
        for (set, parts) in self.parts.iter().enumerate().rev() {
            if is_needed[set] && parts[1] != SINGLE {
                parts.iter().for_each(|&part| is_needed[part as usize] = true);
            }
        }
        Ancestry { sets: self, is_needed }
    }
}

pub struct Ancestry<'s> {
    sets: &'s Sets,
    is_needed: Vec<bool>,
}

impl Ancestry<'_> {
    fn needed(&self) -> impl Iterator<Item = (usize, [u32; 2])> {
        self.sets.parts.iter().copied().enumerate().skip(1).filter(|&(set, _)| self.is_needed[set])
    }

    pub fn elements(&self) -> impl Iterator<Item = u32> {
        self.needed().filter(|(_, parts)| parts[1] == SINGLE).map(|(_, parts)| parts[0])
    }

    /// The stored form, with elements renumbered below `elements`, and the stored number of each set.
    pub fn table(&self, elements: u32, renumber: impl Fn(u32) -> u32) -> (SetTable, Vec<u32>) {
        let mut table = SetTable { elements, unions: Vec::new() };
        let mut stored = vec![0; self.is_needed.len()];
        for (set, parts) in self.needed() {
            stored[set] = if parts[1] == SINGLE {
                1 + renumber(parts[0])
            } else {
                table.unions.push(parts.map(|part| stored[part as usize]));
                elements + table.unions.len() as u32
            };
        }
        (table, stored)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::{BTreeMap, BTreeSet};

    #[test]
    fn equal_sets_are_one_set_through_growth_and_compaction() {
        let mut sets = Sets::new();
        let mut made: Vec<(Set, BTreeSet<u32>)> = vec![(0, BTreeSet::new())];
        let mut state = 1u64;
        let mut random = |below: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % below
        };
        for round in 0..6000usize {
            let element = (random(24) * (1 + round / 1500).pow(7)) as u32;
            let (a, b) = (&made[random(made.len())], &made[random(made.len())]);
            made.push(match round % 3 {
                0 => (sets.single(element), BTreeSet::from([element])),
                _ => (sets.union(a.0, b.0), &a.1 | &b.1),
            });
            if round % 700 == 0 {
                sets.compact(&(0..sets.set_count()).map(|_| random(3) == 0).collect::<Vec<_>>());
            }
        }
        let (table, stored) = sets.ancestry(made.iter().map(|(set, _)| *set)).table(1 << 19, |element| element);
        let (mut expanded, mut set_of) = (table.expand(), BTreeMap::new());
        for (set, elements) in &made {
            let mut found = BTreeSet::new();
            expanded.for_each(stored[*set as usize], |element| assert!(found.insert(element)));
            assert_eq!(&found, elements);
            assert_eq!(set_of.entry(elements).or_insert(set), &set);
        }
    }
}
