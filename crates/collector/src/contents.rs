//! The hidden contents of objects, which stand for whatever untraced code keeps in them.
//!
//! They live apart from the objects' shadows because a view may outlive the object that backs it.

use crate::history::{Histories, History, Origin, Role, Value};
use rustc_hash::FxHashMap;

/// 0 is none.
pub type ContentsId = u32;

#[derive(Clone, Default)]
pub struct Node {
    pub value: Value,
    /// For an array, all that was ever stored in it, and by which statements.
    pub stored: History,
    pub stored_by: Vec<Origin>,
    last_stored: Value,
    /// A view reads and writes these too.
    pub backing: Vec<ContentsId>,
    pub function: Option<Box<Function>>,
    seen_in_walk: u64,
}

/// A lambda, a task, or all the lambdas made for one body together.
#[derive(Clone, Default)]
pub struct Function {
    /// For one lambda: its body, and the node that stands for all the lambdas of that body.
    pub made_for: Option<(u32, ContentsId)>,
    /// Empty unless the body is traced.
    pub captured: Vec<Value>,
    pub has_traced_body: bool,
    /// The history of the calls that handed it over to be run later, if any did, and what will feed it then.
    pub handed_over: Option<Value>,
    pub sources: Vec<ContentsId>,
}

pub struct Contents {
    nodes: Vec<Node>,
    free: Vec<ContentsId>,
    /// By body. A body that runs with no traced caller does not say which lambda it runs for.
    pub functions: FxHashMap<u32, ContentsId>,
    walk: u64,
    pending: Vec<ContentsId>,
}

impl std::ops::Index<ContentsId> for Contents {
    type Output = Node;

    #[inline]
    fn index(&self, id: ContentsId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl std::ops::IndexMut<ContentsId> for Contents {
    #[inline]
    fn index_mut(&mut self, id: ContentsId) -> &mut Node {
        &mut self.nodes[id as usize]
    }
}

impl Node {
    #[inline]
    pub fn note_stored(&mut self, value: Value, histories: &mut Histories) {
        if value != self.last_stored {
            self.last_stored = value;
            histories.add(&mut self.stored, value.history);
            let origin = value.origin.with_role(Role::Computed);
            if !self.stored_by.contains(&origin) {
                self.stored_by.push(origin);
            }
        }
    }

    pub fn add(&mut self, value: Value, histories: &mut Histories) {
        self.value = Value { history: histories.union(self.value.history, value.history), origin: value.origin };
    }
}

impl Contents {
    pub fn new() -> Self {
        Self {
            nodes: vec![Node::default()],
            free: Vec::new(),
            functions: FxHashMap::default(),
            walk: 0,
            pending: Vec::new(),
        }
    }

    pub fn create(&mut self) -> ContentsId {
        self.free.pop().unwrap_or_else(|| {
            self.nodes.push(Node::default());
            self.nodes.len() as ContentsId - 1
        })
    }

    /// Visits a node and all that backs it, once each. `visit` says whether to go on behind a node.
    fn walk(&mut self, from: ContentsId, mut visit: impl FnMut(&mut Node) -> bool) {
        self.walk += 1;
        let mut next = Some(from).filter(|&from| from != 0);
        while let Some(id) = next {
            let node = &mut self.nodes[id as usize];
            if std::mem::replace(&mut node.seen_in_walk, self.walk) != self.walk && visit(node) {
                self.pending.extend(&node.backing);
            }
            next = self.pending.pop();
        }
    }

    /// All that an untraced call can read through an object. Adds the statements that it came from to `origins`.
    pub fn read(&mut self, id: ContentsId, histories: &mut Histories, origins: &mut Vec<Origin>) -> History {
        let mut history = History::EMPTY;
        self.walk(id, |node| {
            histories.add(&mut history, node.value.history);
            histories.add(&mut history, node.stored);
            origins.push(node.value.origin);
            origins.extend(&node.stored_by);
            true
        });
        history
    }

    /// Writes through to all that backs the object. A lambda with a traced body has no hidden state.
    pub fn write(&mut self, id: ContentsId, value: Value, histories: &mut Histories) {
        self.walk(id, |node| {
            let has_state = node.function.as_ref().is_none_or(|function| !function.has_traced_body);
            if has_state {
                node.add(value, histories);
            }
            has_state
        });
    }

    /// Frees the nodes that neither the given ones nor any function can reach.
    pub fn keep_only(&mut self, roots: impl Iterator<Item = ContentsId>) {
        let mut is_live = vec![false; self.nodes.len()];
        let mut pending: Vec<_> = roots.filter(|&id| id != 0).chain(self.functions.values().copied()).collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_live[id as usize], true) {
                pending.extend(&self[id].backing);
                pending.extend(self[id].function.iter().flat_map(|function| &function.sources));
            }
        }
        self.free = (1..self.nodes.len() as ContentsId).filter(|&id| !is_live[id as usize]).collect();
        self.free.iter().for_each(|&id| self.nodes[id as usize] = Node::default());
    }

    pub fn for_each_history(&self, mut visit: impl FnMut(History)) {
        for node in &self.nodes {
            let held = node.function.iter().flat_map(|function| function.captured.iter().chain(&function.handed_over));
            [node.value.history, node.stored].into_iter().chain(held.map(|value| value.history)).for_each(&mut visit);
        }
    }

    pub fn bytes(&self) -> usize {
        self.nodes.len() * size_of::<Node>()
    }
}
