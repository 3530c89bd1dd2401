//! The transitions and superblocks that a test has learnt, and what each of their runs counts.

use crate::counting::superblocks::{Payoff, Superblock, UntracedCall};
use crate::counting::tables::Tables;
use crate::counting::transitions::{GUESS_BITS, Transition, TransitionId, TransitionKey};
use crate::decode::analyses::MemoPolicy;
use crate::ids::Ids;
use crate::sets::history::{History, Origin};
use crate::sets::sources::SourceSet;
use crate::shadow::numbered::ValueNumber;
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

const SHORTEST_WAIT: u32 = 64;
const MOST_DOUBLINGS: u8 = 12;

/// What one run counts.
#[derive(Clone, Copy)]
pub enum Counted {
    Action { statement: Option<u32>, written: Option<u32>, history: History },
    Read { origin: Origin, reader: u32 },
    Context { statement: u32, set: SourceSet },
    Entry { caller: u32, callee: u32 },
    Path(u32),
}

pub enum Review {
    RecordAnother,
    Done,
}

pub struct TransitionTable {
    pub all: Vec<Transition>,
    /// By transition: those that came after it last time.
    pub guesses: Vec<[TransitionId; 1 << GUESS_BITS]>,
    pub superblocks: Vec<Superblock>,
    free_superblocks: Vec<u32>,
    superblock_bytes: usize,
    /// The runs of the settled calls in superblocks that are gone.
    settled_calls: FxHashMap<UntracedCall, u64>,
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
            superblock_bytes: 0,
            settled_calls: FxHashMap::default(),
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

    /// For a transition that has no superblock yet, or one that is due.
    pub fn review(&mut self, id: TransitionId) -> Review {
        let index = self.all[id as usize].superblock;
        let block = &mut self.superblocks[index as usize];
        if let Some(rival) = block.rival.take() {
            let (wins, payoff) = (block.payoff.beats(&rival.payoff), rival.payoff.after_review());
            let loser = if wins { *rival } else { std::mem::replace(block, *rival) };
            block.payoff = payoff;
            self.discard(loser);
        } else if block.payoff.is_failing() {
            let block = std::mem::take(block);
            self.free_superblocks.push(index);
            self.do_without_superblock(id, block.payoff.has_paid_off);
            self.discard(block);
        } else {
            return Review::RecordAnother;
        }
        Review::Done
    }

    /// Takes what has been recorded from `id` on.
    pub fn attach(&mut self, id: TransitionId, recorded: Option<Superblock>, policy: MemoPolicy) {
        let index = &mut self.all[id as usize].superblock;
        let known = &mut self.superblocks[*index as usize];
        self.superblock_bytes += recorded.as_ref().map_or(0, Superblock::bytes);
        match (recorded, *index) {
            (None, 0) => self.do_without_superblock(id, false),
            (None, _) => known.payoff = known.payoff.after_review(),
            (Some(mut first), 0) => {
                first.payoff = Payoff::new(4 * policy.attempts_in_a_trial);
                let new = || self.superblocks.push_with_id(Superblock::default());
                *index = self.free_superblocks.pop().unwrap_or_else(new);
                self.superblocks[*index as usize] = first;
            }
            (Some(mut another), _) => {
                (another.payoff, another.rival) =
                    (Payoff::new(policy.attempts_in_a_trial), Some(Box::new(std::mem::take(known))));
                *known = another;
            }
        }
    }

    fn do_without_superblock(&mut self, id: TransitionId, has_paid_off: bool) {
        let transition = &mut self.all[id as usize];
        transition.failures = if has_paid_off { 0 } else { MOST_DOUBLINGS.min(transition.failures + 1) };
        (transition.superblock, transition.wait) = (0, SHORTEST_WAIT << transition.failures);
    }

    fn discard(&mut self, mut block: Superblock) {
        block.rival.take().into_iter().for_each(|rival| self.discard(*rival));
        self.superblock_bytes -= block.bytes();
        block.flush_runs(&mut self.all, |call, runs| *self.settled_calls.entry(call).or_default() += runs);
    }

    /// Moves all counts into the tables, and forgets the transitions. Entries and paths also go to `count`.
    pub fn flush(&mut self, tables: &mut Tables, mut count: impl FnMut(Counted, u64)) {
        std::mem::take(&mut self.superblocks).into_iter().for_each(|block| self.discard(block));
        let Self { all, counted, settled_calls, .. } = std::mem::take(self);
        for ((statement, callee, history), runs) in settled_calls {
            tables.count_call(statement, Some(callee), history, runs);
        }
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
            + self.superblock_bytes
    }
}
