//! The hidden contents of objects, which stand for whatever untraced code keeps in them.
//!
//! They live apart from the objects' shadows because a view may outlive the object that backs it. Histories and links
//! only ever grow, which lets a read or a write of a long chain of views stop early: see `summaries` and
//! [`Node::written_behind`].

mod members;
mod settled;
mod summaries;
#[cfg(test)]
mod tests;

pub use settled::Settled;

use crate::ids::Ids;
use crate::sets::history::{Histories, History, Origin, Role, Value};
use difa_trace::Effect;
use rustc_hash::{FxHashMap, FxHashSet};

/// 0 is none.
pub type ContentsId = u32;

/// How many of a node's newest links a new one is compared with. A double link costs only its memory.
const LINKS_COMPARED: usize = 16;

#[derive(Default)]
pub struct Node {
    pub value: Value,
    /// For an array, all that was ever stored in it, and by which statements.
    stored: History,
    stored_by: Vec<Origin>,
    last_stored: Value,
    /// A view reads and writes these too.
    backing: Vec<ContentsId>,
    /// All that backs it has been given this history already.
    written_behind: History,
    summary: Option<Box<Summary>>,
    pub function: Option<Box<Function>>,
    /// The end of the chain of first links, as it was when this node joined it.
    root: ContentsId,
    /// The object whose position moves with this one's, as a reader's does with the stream of its lines.
    pub moves: ContentsId,
    /// For an entry, and for a view of entries: their map.
    pub entries_of: ContentsId,
    pub has_given_entries: bool,
    pub on_write: OnWrite,
    /// It is a [`Reference`], or is backed by one that a call on it may run.
    pub has_references: bool,
    /// The references behind it have been run with this history already.
    pub ran_with: Option<History>,
    /// Its list of the objects that it holds: see `members`.
    pub members: ContentsId,
    is_member_list: bool,
    /// For such a list.
    links_made: u32,
    seen_in_walk: u64,
}

/// Of a node and all behind it: see `summaries`. If a node has one, so has all that backs it.
#[derive(Default)]
struct Summary {
    history: History,
    /// The statements that added to it.
    origins: Vec<Origin>,
    /// The summarised nodes that it backs.
    watchers: Vec<ContentsId>,
    is_listener: bool,
}

impl Summary {
    fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.origins[..]) + size_of_val(&self.watchers[..])
    }
}

/// What a node does with a write.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum OnWrite {
    #[default]
    Keeps,
    /// It has no state of its own, but what backs it may.
    Passes,
    Ignores,
}

/// Where untraced code keeps values outside any object that we know of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// A file, or one direction of a connection, by its key.
    Stream([u32; 2]),
    Property([u32; 2]),
    AllProperties,
    /// The hidden state of a class or a package, by the number of its name.
    Shared(u32),
    /// It holds what the callbacks of a pending call have returned. The number is that of its own node.
    CallbackResults(ContentsId),
}

/// A lambda, a task, or all the lambdas made for one body together.
#[derive(Default)]
pub struct Function {
    /// For one lambda: its body, and the node that stands for all the lambdas of that body.
    pub made_for: Option<(u32, ContentsId)>,
    /// Empty unless the body is traced.
    pub captured: Vec<Value>,
    pub has_traced_body: bool,
    /// Its body is traced, and says which future it returns.
    pub reports_future: bool,
    /// Its results complete futures.
    pub completes: bool,
    /// Some futures that feed it were dropped from `sources`, and may complete yet.
    pub has_lost_futures: bool,
    /// The history of the calls that handed it over to be run later, if any did, and what will feed it then.
    pub handed_over: Option<Value>,
    pub sources: Vec<ContentsId>,
    pub reference: Option<Reference>,
}

/// Untraced code that other untraced code may run, with no event at all.
#[derive(Clone, Copy)]
pub enum Reference {
    /// A method reference, made by `statement`. Its effect is on what backs it.
    ToMethod {
        statement: u32,
        callee: u32,
        may_be_traced: bool,
        effect: Effect,
        writes_arguments: bool,
        keeps_arguments: bool,
    },
    /// An object that changes whenever it is used, such as an untraced consumer.
    ToItself,
}

/// A stage of a future that runs references, to which every change in what it follows must be given.
pub struct Listener {
    pub functions: Vec<ContentsId>,
    pub handed_over: Value,
}

/// The unknown tasks on other threads that calls are waiting for.
#[derive(Default)]
pub struct AwaitedTasks {
    pub open_calls: u32,
    pub feeds_back: bool,
    pub given: Value,
    pub results: Value,
}

/// The maps whose entries were asked for, and how many of them, from the first, have been given a history.
#[derive(Default)]
pub struct EntryOwners {
    pub maps: Vec<ContentsId>,
    pub written: (usize, History),
}

#[derive(Default)]
pub struct Contents {
    nodes: Vec<Node>,
    free: Vec<ContentsId>,
    /// By body. A body that runs with no traced caller does not say which lambda it runs for.
    pub functions: FxHashMap<u32, ContentsId>,
    /// They stay to the end of the test, so that no profile depends on when objects die.
    pub listeners: FxHashMap<ContentsId, Listener>,
    /// The listeners whose history has grown.
    pub due: Vec<ContentsId>,
    /// All that any future was completed with.
    completions: ContentsId,
    pub awaited_tasks: AwaitedTasks,
    pub entry_owners: EntryOwners,
    /// The contents of what is no object, such as a file. They stay to the end of the test.
    pub places: FxHashMap<Place, ContentsId>,
    /// Who reads whom, for the links of member lists and the others that pass on no write.
    read_links: FxHashSet<(ContentsId, ContentsId)>,
    /// What the nodes' links and summaries take, roughly.
    link_bytes: usize,
    walk: u64,
    pending: Vec<ContentsId>,
    /// Room for those of a read that needs only the history.
    unused_origins: Vec<Origin>,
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
    pub fn backing(&self) -> &[ContentsId] {
        &self.backing
    }

    pub fn reference(&self) -> Option<Reference> {
        self.function.as_ref()?.reference
    }

    fn link_bytes(&self) -> usize {
        size_of_val(&self.backing[..]) + self.summary.as_ref().map_or(0, |summary| summary.bytes())
    }
}

impl Contents {
    pub fn new() -> Self {
        Self { nodes: vec![Node::default()], ..Self::default() }
    }

    pub fn create(&mut self) -> ContentsId {
        self.free.pop().unwrap_or_else(|| self.nodes.push_with_id(Node::default()))
    }

    pub fn completions(&mut self) -> ContentsId {
        if self.completions == 0 {
            self.completions = self.create();
        }
        self.completions
    }

    pub fn place(&mut self, place: Place) -> ContentsId {
        self.places.get(&place).copied().unwrap_or_else(|| {
            let id = self.create();
            self.places.insert(place, id);
            id
        })
    }

    /// Makes `reader` read `source` from now on, and never write it.
    pub fn link_for_reading(&mut self, reader: ContentsId, source: ContentsId, histories: &mut Histories) {
        if self.read_links.insert((reader, source)) {
            let one_way = self.create();
            self[one_way].on_write = OnWrite::Ignores;
            self.link(one_way, source, histories);
            self.link(reader, one_way, histories);
        }
    }

    pub fn root(&self, id: ContentsId) -> ContentsId {
        if self[id].backing.is_empty() { id } else { self[id].root }
    }

    /// Visits a node and all that backs it, once each. `visit` says whether to go on behind a node.
    #[inline]
    pub fn walk(&mut self, from: ContentsId, mut visit: impl FnMut(ContentsId, &mut Self) -> bool) {
        self.walk += 1;
        let mut next = Some(from).filter(|&from| from != 0);
        while let Some(id) = next {
            if std::mem::replace(&mut self.nodes[id as usize].seen_in_walk, self.walk) != self.walk && visit(id, self) {
                self.pending.extend(&self.nodes[id as usize].backing);
            }
            next = self.pending.pop();
        }
    }

    /// Writes a node alone.
    #[inline]
    pub fn add(&mut self, id: ContentsId, value: Value, histories: &mut Histories) {
        let node = &mut self[id];
        node.value = Value { history: histories.union(node.value.history, value.history), origin: value.origin };
        if node.summary.is_some() {
            self.spread(id, value.history, &[value.origin], histories);
        }
    }

    #[inline]
    pub fn note_stored(&mut self, id: ContentsId, value: Value, histories: &mut Histories) {
        let node = &mut self[id];
        if value != node.last_stored {
            node.last_stored = value;
            histories.add(&mut node.stored, value.history);
            let origin = value.origin.with_role(Role::Computed);
            if !node.stored_by.contains(&origin) {
                node.stored_by.push(origin);
            }
            if node.summary.is_some() {
                self.spread(id, value.history, &[origin], histories);
            }
        }
    }

    /// Writes through to all that backs the object.
    pub fn write(&mut self, id: ContentsId, value: Value, histories: &mut Histories) {
        self.walk(id, |id, contents| {
            if contents[id].on_write == OnWrite::Keeps {
                contents.add(id, value, histories);
            }
            let node = &mut contents[id];
            node.on_write != OnWrite::Ignores
                && !node.backing.is_empty()
                && histories.grows(&mut node.written_behind, value.history)
        });
    }

    /// Makes `view` read and write `backing` from now on. Returns whether it did not already.
    pub fn link(&mut self, view: ContentsId, backing: ContentsId, histories: &mut Histories) -> bool {
        if view == backing || self[view].backing.iter().rev().take(LINKS_COMPARED).any(|&known| known == backing) {
            return false;
        }
        if self[view].backing.is_empty() {
            self[view].root = self.root(backing);
        }
        self[view].backing.push(backing);
        self.link_bytes += size_of::<ContentsId>();
        // Those that it backs will not pass on again what they have given it.
        let Node { value, on_write, written_behind, .. } = self[view];
        if on_write != OnWrite::Ignores && written_behind != History::EMPTY {
            self.write(backing, Value { history: written_behind, ..value }, histories);
        }
        if self[view].summary.is_some() {
            self.summarise(backing, histories);
            self.watch(view, backing, histories);
        }
        true
    }

    /// Gives the new contents of a clone all that the original has.
    pub fn copy(&mut self, original: ContentsId, copy: ContentsId, histories: &mut Histories) {
        let Node { value, stored, ref stored_by, ref backing, has_references, .. } = self[original];
        let (stored_by, backing) = (stored_by.clone(), backing.clone());
        self.add(copy, value, histories);
        stored_by.into_iter().for_each(|origin| self.note_stored(copy, Value { history: stored, origin }, histories));
        self[copy].has_references |= has_references;
        for backing in backing {
            self.link(copy, backing, histories);
        }
    }

    /// Frees the nodes that neither the given ones nor any function can reach.
    pub fn keep_only(&mut self, roots: impl Iterator<Item = ContentsId>, histories: &mut Histories) {
        let mut roots: Vec<_> = roots.filter(|&id| id != 0).chain(self.functions.values().copied()).collect();
        roots.extend(self.listeners.iter().flat_map(|(id, listener)| listener.functions.iter().chain([id])));
        roots.extend(self.places.values().chain([&self.completions]));
        self.absorb_dead_members(&self.reachable(roots.clone(), false), histories);
        let is_live = self.reachable(roots, true);
        self.free = (1..self.nodes.next_id()).filter(|&id| !is_live[id as usize]).collect();
        self.free.iter().for_each(|&id| self.nodes[id as usize] = Node::default());
        let is_live = |id: &ContentsId| is_live[*id as usize];
        self.nodes.iter_mut().flat_map(|node| &mut node.summary).for_each(|summary| summary.watchers.retain(is_live));
        self.read_links.retain(|(reader, source)| is_live(reader) && is_live(source));
        let EntryOwners { maps, written: (count, _) } = &mut self.entry_owners;
        *count = maps[..*count].iter().filter(|map| is_live(map)).count();
        maps.retain(is_live);
        self.link_bytes = self.nodes.iter().map(Node::link_bytes).sum();
    }

    /// By node.
    fn reachable(&self, mut pending: Vec<ContentsId>, through_members: bool) -> Vec<bool> {
        let mut is_reached = vec![false; self.nodes.len()];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_reached[id as usize], true) {
                let node = &self[id];
                pending.extend(node.backing.iter().filter(|_| through_members || !node.is_member_list));
                pending.extend(node.function.iter().flat_map(|function| &function.sources).chain([&node.members]));
            }
        }
        is_reached
    }

    pub fn for_each_history(&self, mut visit: impl FnMut(History)) {
        for node in &self.nodes {
            let held = node.function.iter().flat_map(|function| function.captured.iter().chain(&function.handed_over));
            let own = [node.value.history, node.stored, node.written_behind].into_iter().chain(node.ran_with);
            let summarised = node.summary.as_ref().map(|summary| summary.history);
            own.chain(summarised).chain(held.map(|value| value.history)).for_each(&mut visit);
        }
        self.listeners.values().for_each(|listener| visit(listener.handed_over.history));
        [self.awaited_tasks.given.history, self.awaited_tasks.results.history, self.entry_owners.written.1]
            .into_iter()
            .for_each(visit);
    }

    pub fn bytes(&self) -> usize {
        let tables = self.listeners.len() * 2 * size_of::<Listener>() + self.read_links.capacity() * 9;
        self.nodes.len() * size_of::<Node>() + self.link_bytes + tables + self.places.capacity() * 17
    }
}
