//! A running test. Its shadow state belongs to it alone, and dies with it.

use crate::counting::tally::Tally;
use crate::decode::reflection::Handle;
use crate::replay::states::States;
use crate::replay::thread::Thread;
use crate::sets::history::{Histories, History, Origin};
use crate::shadow::heap::Heap;
use rustc_hash::FxHashMap;
use std::time::Duration;

/// Smaller bitmaps are not worth the pause of compacting them.
const FIRST_COMPACTION_BYTES: usize = 48 << 20;

const MOST_MEMO_BYTES: usize = 32 << 20;

pub struct Test {
    pub id: u32,
    pub name: String,
    pub began_at: Duration,
    pub identity: difa_model::Identity,
    pub incomplete: Option<String>,
    /// It reached the memory limit, and counts nothing more.
    pub is_stopped: bool,
    pub histories: Histories,
    pub heap: Heap,
    /// By id: the handles that it made from those of fields, each with the object that it is bound to, or 0.
    pub adapted_handles: FxHashMap<u32, (Handle, u32)>,
    pub tally: Tally,
    pub states: States,
    /// What any path may spend on being replayed from memory.
    pub shared_credit: i64,
    /// Scratch space for the statements that an untraced call read from.
    pub origins: Vec<Origin>,
    next_compaction_bytes: usize,
}

impl Test {
    pub fn new(id: u32, name: String, began_at: Duration, spare_id_table: Vec<u32>) -> Self {
        Self {
            id,
            name,
            began_at,
            identity: Default::default(),
            incomplete: None,
            is_stopped: false,
            histories: Histories::new(),
            heap: Heap::new(spare_id_table),
            adapted_handles: FxHashMap::default(),
            tally: Tally::default(),
            states: States::default(),
            shared_credit: -1,
            origins: Vec::new(),
            next_compaction_bytes: 0,
        }
    }

    /// The first reason stays.
    #[cold]
    pub fn mark_incomplete(&mut self, reason: &str) {
        self.incomplete.get_or_insert_with(|| reason.to_owned());
    }

    pub fn drop_dead(&mut self, ids: &[u32]) {
        if !self.adapted_handles.is_empty() {
            ids.iter().for_each(|id| _ = self.adapted_handles.remove(id));
        }
        self.heap.drop_dead(ids, &mut self.histories);
    }

    /// Keeps what has been counted, and lets go of the rest.
    pub fn stop<'t>(&mut self, threads: impl Iterator<Item = &'t mut Thread>) {
        self.is_stopped = true;
        self.heap = Heap::new(Vec::new());
        threads.filter(|thread| thread.test == self.id).for_each(Thread::forget_histories);
    }

    /// Makes room for the profile of a test that has ended. Returns the heap's table of ids, for another to use.
    pub fn free_shadow_state(&mut self) -> Vec<u32> {
        self.histories.slices.keep_only_ancestry();
        self.histories.flows.keep_only_ancestry();
        self.states = States::default();
        std::mem::replace(&mut self.heap, Heap::new(Vec::new())).into_spare_id_table()
    }

    pub fn bytes(&self) -> usize {
        let sets = self.histories.slices.bytes() + self.histories.flows.bytes();
        sets + self.heap.bytes() + self.tally.bytes() + self.tally.course.bytes() + self.memo_bytes()
    }

    fn memo_bytes(&self) -> usize {
        self.states.bytes() + self.tally.transitions.bytes()
    }

    /// What is still hot is soon learnt again.
    pub fn limit_memo<'t>(&mut self, memory_limit: usize, threads: impl Iterator<Item = &'t mut Thread>) {
        if self.memo_bytes() > MOST_MEMO_BYTES.min(memory_limit / 16) {
            self.tally.flush_transitions();
            self.states = States::default();
            let frames = threads.filter(|thread| thread.test == self.id).flat_map(|thread| &mut thread.frames);
            frames.for_each(|frame| (frame.state, frame.entry) = (0, 0));
        }
    }

    fn bitmap_bytes(&self) -> usize {
        self.histories.slices.bitmap_bytes() + self.histories.flows.bitmap_bytes()
    }

    /// A test that has stopped makes no more sets.
    pub fn is_due_for_compaction(&self, memory_limit: usize) -> bool {
        !self.is_stopped
            && self.bitmap_bytes() >= self.next_compaction_bytes.max(FIRST_COMPACTION_BYTES.min(memory_limit / 4))
    }

    /// Frees the bitmaps of the sets that no place holds.
    pub fn compact<'t>(&mut self, threads: impl Iterator<Item = &'t Thread>) {
        let Histories { slices, flows } = &mut self.histories;
        let (mut live_slices, mut live_flows) = (vec![false; slices.set_count()], vec![false; flows.set_count()]);
        let mut keep = |history: History| {
            live_slices[history.slice() as usize] = true;
            live_flows[history.flow() as usize] = true;
        };
        self.heap.for_each_history(&mut keep);
        threads.filter(|thread| thread.test == self.id).for_each(|thread| thread.for_each_history(&mut keep));
        self.tally.joins.for_each_history(keep);
        slices.compact(&live_slices);
        flows.compact(&live_flows);
        self.next_compaction_bytes = 2 * self.bitmap_bytes();
    }
}
