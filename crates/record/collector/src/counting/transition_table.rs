//! The transitions and superblocks that a test has learnt, and what each of their runs counts.

use crate::counting::superblocks::{MOST_WORDS, Superblock};
use crate::counting::tables::Tables;
use crate::counting::transitions::{GUESS_BITS, Transition, TransitionId, TransitionKey};
use crate::ids::Ids;
use crate::sets::history::{History, Origin};
use crate::sets::sources::SourceSet;
use crate::shadow::numbered::ValueNumber;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

const SHORTEST_WAIT: u32 = 64;
const MOST_DOUBLINGS: u8 = 12;
const BYTES_OF_A_SUPERBLOCK: usize = 24 * MOST_WORDS;

/// What one run counts.
#[derive(Clone, Copy)]
pub enum Counted {
    Action { statement: Option<u32>, written: Option<u32>, history: History },
    Read { origin: Origin, reader: u32 },
    Context { statement: u32, set: SourceSet },
    Entry { caller: u32, callee: u32 },
    Path(u32),
}

pub struct TransitionTable {
    pub all: Vec<Transition>,
    /// By transition: those that came after it last time.
    pub guesses: Vec<[TransitionId; 1 << GUESS_BITS]>,
    pub superblocks: Vec<Superblock>,
    free_superblocks: Vec<u32>,
    table: HashTable<(u64, TransitionId)>,
    counted: Vec<Counted>,
}

impl Default for TransitionTable {
    fn default() -> Self {
        let never =
            Transition { key: TransitionKey { operands: u32::MAX, ..Default::default() }, ..Default::default() };
        Self {
            all: vec![never],
            guesses: vec![Default::default()],
            superblocks: vec![Superblock::default()],
            free_superblocks: Vec::new(),
            table: HashTable::new(),
            counted: Vec::new(),
        }
    }
}

impl TransitionTable {
    #[inline]
    pub fn find(&self, key: TransitionKey, read: &[ValueNumber]) -> Option<TransitionId> {
        let hash = FxBuildHasher.hash_one((key, read));
        let applies = |known: &Transition| {
            known.key == key && known.reads().iter().zip(read).all(|((_, known), read)| known == read)
        };
        self.table.find(hash, |&(known, id)| known == hash && applies(&self.all[id as usize])).map(|&(_, id)| id)
    }

    /// Adds to what the transition that is being learnt counts.
    pub fn note(&mut self, counted: Counted) {
        self.counted.push(counted);
    }

    pub fn learn(&mut self, transition: Transition, read: &[ValueNumber]) -> TransitionId {
        let (hash, id) = (FxBuildHasher.hash_one((transition.key, read)), self.all.next_id());
        self.all.push(Transition { counted_end: self.counted.next_id(), ..transition });
        self.guesses.push(Default::default());
        self.table.insert_unique(hash, (hash, id), |&(hash, _)| hash);
        id
    }

    /// In place of the superblock that starts at `id`, if there is one.
    pub fn attach(&mut self, id: TransitionId, superblock: Option<Superblock>) {
        let old = std::mem::take(&mut self.all[id as usize].superblock);
        let has_paid_off = self.superblocks[old as usize].has_paid_off;
        self.superblocks[old as usize].flush_runs(&mut self.all);
        self.free_superblocks.extend((old != 0).then_some(old));
        let transition = &mut self.all[id as usize];
        let Some(superblock) = superblock else {
            transition.failures = if has_paid_off { 0 } else { MOST_DOUBLINGS.min(transition.failures + 1) };
            transition.wait = SHORTEST_WAIT << transition.failures;
            return;
        };
        transition.superblock =
            self.free_superblocks.pop().unwrap_or_else(|| self.superblocks.push_with_id(Superblock::default()));
        self.superblocks[transition.superblock as usize] = superblock;
    }

    /// Moves all counts into the tables, and forgets the transitions. Entries and paths also go to `count`.
    pub fn flush(&mut self, tables: &mut Tables, mut count: impl FnMut(Counted, u64)) {
        let Self { mut all, counted, mut superblocks, .. } = std::mem::take(self);
        superblocks.iter_mut().for_each(|superblock| superblock.flush_runs(&mut all));
        for [previous, transition] in all.array_windows().filter(|[_, transition]| transition.runs > 0) {
            let runs = transition.runs;
            for &counted in &counted[previous.counted_end as usize..transition.counted_end as usize] {
                match counted {
                    Counted::Action { statement, written, history } => tables.count(statement, written, history, runs),
                    Counted::Read { origin, reader } => tables.count_reads(origin, reader, runs),
                    Counted::Context { statement, set } => tables.count_context(Some(statement), set, runs),
                    Counted::Entry { caller, callee } => {
                        *tables.call_pairs.entry((caller, callee)).or_default() += runs
                    }
                    Counted::Path(_) => {}
                }
                count(counted, runs);
            }
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.all[..])
            + size_of_val(&self.guesses[..])
            + size_of_val(&self.counted[..])
            + self.table.capacity() * 17
            + (self.superblocks.len() - 1) * BYTES_OF_A_SUPERBLOCK
    }
}
