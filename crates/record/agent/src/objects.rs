//! Exact, dense ids for objects. The table lies outside the Java heap and keeps nothing alive; `DifaObjects.java` caches
//! a small part of it.
//!
//! It never asks for a garbage collection. After each that the JVM makes, it looks at the objects that are new since the
//! last and at some older ones, so that its work stays in proportion to the objects made.

use crate::jvm::{Env, Object, Reference, Weak};
use az::StrictAs;
use difa_trace::event;
use hashbrown::HashTable;

/// Here and in the JVM's own storage for weak references.
const BYTES_FOR_EACH_ID: usize = 48;
const NEW_OBJECTS_BETWEEN_LOOKS: usize = 16;
const FEWEST_OLD_IN_SWEEP: usize = 1 << 12;
const NEW_OBJECTS_WHILE_DYING: usize = 1 << 14;
const MOST_DELAYS: u32 = 32;

pub struct Objects {
    /// An identity hash and an id.
    table: HashTable<(u32, u32)>,
    /// By id.
    references: Vec<Weak>,
    hashes: Vec<u32>,
    most_ids: usize,
    free: Vec<u32>,
    young: Vec<u32>,
    next_old: usize,
    /// Found dead by the last sweep. They wait a while, as a call that has not returned may still name them.
    dying: Vec<u32>,
    /// The collector looks at all its objects for each report, so these wait until they are worth one.
    dead: Vec<u32>,
    delays: u32,
    /// Cleared once the JVM has collected garbage.
    sentinel: Weak,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

impl Objects {
    pub fn new(most_bytes: usize) -> Self {
        Self {
            table: HashTable::new(),
            references: (0..event::FIRST_OBJECT).map(|_| Weak::CLEARED).collect(),
            hashes: vec![0; event::FIRST_OBJECT as usize],
            most_ids: (most_bytes / BYTES_FOR_EACH_ID).min(event::FLAG as usize),
            free: Vec::new(),
            young: Vec::new(),
            next_old: 0,
            dying: Vec::new(),
            dead: Vec::new(),
            delays: 0,
            sentinel: Weak::CLEARED,
        }
    }

    pub fn bytes(&self) -> usize {
        self.references.len() * BYTES_FOR_EACH_ID
    }

    pub fn find(&self, env: Env, object: &Reference<Object>, hash: u32) -> Option<u32> {
        let is_it = |&(known, id): &(u32, u32)| known == hash && self.references[id as usize].refers_to(env, object);
        self.table.find(spread(hash), is_it).map(|&(_, id)| id)
    }

    /// For an object that has no id. `None` if the table is full. `report_dead` tells the collector of dead objects, takes
    /// them out of the list, and returns their ids.
    pub fn add(
        &mut self,
        env: Env,
        object: &Reference<Object>,
        hash: u32,
        report_dead: impl FnOnce(&mut Vec<u32>) -> Vec<u32>,
    ) -> Option<u32> {
        let is_full = self.free.is_empty() && self.references.len() >= self.most_ids;
        let was_collected =
            (is_full || self.young.len().is_multiple_of(NEW_OBJECTS_BETWEEN_LOOKS)) && self.sentinel.is_cleared(env);
        if was_collected || self.young.len() == NEW_OBJECTS_WHILE_DYING {
            self.dead.append(&mut self.dying);
            self.delays += 1;
            if !self.dead.is_empty()
                && (is_full || 8 * self.dead.len() >= self.table.len() || self.delays > MOST_DELAYS)
            {
                self.delays = 0;
                self.free.extend(report_dead(&mut self.dead).into_iter().rev());
            }
        }
        if was_collected {
            self.sweep(env, is_full);
        }
        if self.free.is_empty() && self.references.len() < self.most_ids {
            self.free.push(self.references.len().strict_as());
            self.references.push(Weak::CLEARED);
            self.hashes.push(0);
        }
        let id = *self.free.last()?;
        self.references[id as usize] = Weak::new(env, object)?;
        self.hashes[id as usize] = hash;
        self.free.pop();
        self.young.push(id);
        self.table.insert_unique(spread(hash), (hash, id), |&(hash, _)| spread(hash));
        Some(id)
    }

    fn sweep(&mut self, env: Env, is_full: bool) {
        std::mem::replace(&mut self.sentinel, Weak::to_garbage(env)).delete(env);
        let young = std::mem::take(&mut self.young);
        let survivors = young.into_iter().filter(|&id| !self.drop_if_dead(env, id)).count();
        let count = self.references.len();
        for _ in 0..if is_full { count } else { count.min(4 * survivors + FEWEST_OLD_IN_SWEEP) } {
            // Free ids cost next to nothing, and must not use up the turn of those in use.
            let in_use = (self.next_old..count).find(|&id| !self.references[id].is_unused());
            let Some(id) = in_use else { return self.next_old = 0 };
            self.next_old = id + 1;
            self.drop_if_dead(env, id.strict_as());
        }
    }

    fn drop_if_dead(&mut self, env: Env, id: u32) -> bool {
        let reference = &mut self.references[id as usize];
        let is_dead = reference.is_cleared(env);
        if is_dead {
            std::mem::replace(reference, Weak::CLEARED).delete(env);
            let entry = self.table.find_entry(spread(self.hashes[id as usize]), |&(_, known)| known == id);
            entry.expect("each id in use is in the table").remove();
            self.dying.push(id);
        }
        is_dead
    }
}
