//! Runs of transitions that are checked and applied as one.
//!
//! A superblock is what one frame and its callees once did from some transition on, with the very objects that they used.
//! Only array indexes may differ. So its words can be compared in bulk, each field is read once and written once, and
//! the callees need no frames. It can be left at any *exit*: the end of a path of its own frame.

use crate::counting::transitions::{Ending, Transition, TransitionId};
use crate::decode::segments::{Access, AccessKind, MOST_ACCESSES};
use crate::sets::history::Histories;
use crate::shadow::heap::{Heap, id_of};
use crate::shadow::numbered::ValueNumber;
use az::StrictAs;
use difa_trace::event;
use rustc_hash::{FxHashMap, FxHashSet};
use wide::u32x8;

pub const MOST_WORDS: usize = 256;
const WORDS_AT_ONCE: usize = 8;
/// Of its members, its reads and its writes. Few words can stand for more: a field of `this` needs no operand.
const MOST_ITEMS: usize = u16::MAX as usize - MOST_ACCESSES;

/// An attempt costs as much as replaying this many words by single transitions.
const WORDS_FOR_AN_ATTEMPT: i32 = 6;
const FIRST_SCORE: i32 = 256;
const HIGHEST_SCORE: i32 = 4096;

/// A transition as it was applied. `start` counts from the first word of the first.
#[derive(Clone, Copy)]
pub struct Applied {
    pub id: TransitionId,
    pub start: usize,
    pub this: u32,
}

#[derive(Clone, Copy)]
struct Cell {
    kind: AccessKind,
    /// For a read, how many exits come before it. For a write, the position of the next to the same cell.
    limit: u16,
    object: u32,
    /// For an element, the word that holds its index.
    slot: u32,
    number: ValueNumber,
}

/// How much of the superblock comes before it.
#[derive(Clone, Copy)]
struct Exit {
    members: u16,
    reads: u16,
    writes: u16,
    start: u16,
    last: TransitionId,
    runs: u64,
}

#[derive(Default)]
pub struct Superblock {
    this: u32,
    /// The words, and which of their bits must be the same.
    pattern: Vec<[u32x8; 2]>,
    /// By the number of words that agree: how many exits lie within them.
    exits_within: Vec<u16>,
    exits: Vec<Exit>,
    reads: Vec<Cell>,
    writes: Vec<Cell>,
    members: Vec<TransitionId>,
    /// The words that it has saved of late, less what its attempts have cost.
    score: i32,
    pub has_paid_off: bool,
}

impl Superblock {
    /// `None` if it would be no longer than its first transition.
    pub fn of(applied: &[Applied], words: &[u32], all: &[Transition]) -> Option<Self> {
        let mut block =
            Self { this: applied.first()?.this, score: FIRST_SCORE, exits_within: vec![0], ..Self::default() };
        let mut masks = vec![u32::MAX; words.len()];
        // Each cell that is known, with its last write.
        let mut known: FxHashMap<(AccessKind, u32, u32), Option<usize>> = FxHashMap::default();
        let (mut written_arrays, mut depth) = (FxHashSet::default(), 0);
        for &Applied { id, start, this } in applied {
            if block.lengths().iter().any(|&length| length >= MOST_ITEMS) {
                break;
            }
            let transition = &all[id as usize];
            let end = start + transition.key.operands as usize + 1;
            let Some(operands) = words.get(start..end) else { break };
            let mut cell = |&(access, number): &(Access, ValueNumber)| {
                let (object, slot) = access.place(this, operands);
                let (kind, object, slot) = match access.kind {
                    AccessKind::OwnField => (AccessKind::Field, object, slot),
                    AccessKind::Static => (access.kind, 0, slot),
                    AccessKind::Element => {
                        let index = start + access.operand() + 1;
                        masks[index] = event::OPERAND;
                        (access.kind, object, index.strict_as())
                    }
                    _ => (access.kind, object, slot),
                };
                Cell { kind, limit: u16::MAX, object: id_of(object), slot, number }
            };
            let reads: Vec<_> = transition.reads().iter().map(&mut cell).collect();
            if reads.iter().any(|read| read.kind == AccessKind::Element && written_arrays.contains(&read.object)) {
                break;
            }
            for read in reads {
                known.entry((read.kind, read.object, read.slot)).or_insert_with(|| {
                    block.reads.push(Cell { limit: block.exits.len().strict_as(), ..read });
                    None
                });
            }
            for write in transition.writes().iter().map(cell) {
                written_arrays.extend((write.kind == AccessKind::Element).then_some(write.object));
                if let Some(Some(earlier)) =
                    known.insert((write.kind, write.object, write.slot), Some(block.writes.len()))
                {
                    block.writes[earlier].limit = block.writes.len().strict_as();
                }
                block.writes.push(write);
            }
            block.members.push(id);
            if depth == 0 && !matches!(transition.ending, Ending::Segment | Ending::Entry) {
                block.add_exit(id, start, end);
            }
            depth += i32::from(transition.ending == Ending::Entry) - i32::from(transition.ending == Ending::Return);
        }
        let length = block.exits_within.len() - 1;
        block.pattern = (0..length.div_ceil(WORDS_AT_ONCE))
            .map(|chunk| {
                let part = |of: &[u32], at| of[..length].get(chunk * WORDS_AT_ONCE + at).copied().unwrap_or(0);
                [words, &masks].map(|of| u32x8::from_array(std::array::from_fn(|at| part(of, at))))
            })
            .collect();
        (block.exits.last()?.start > 0).then_some(block)
    }

    fn lengths(&self) -> [usize; 3] {
        [self.members.len(), self.reads.len(), self.writes.len()]
    }

    fn add_exit(&mut self, last: TransitionId, start: usize, end: usize) {
        let [members, reads, writes] = self.lengths().map(StrictAs::strict_as);
        self.exits_within.resize(end, self.exits.len().strict_as());
        self.exits.push(Exit { members, reads, writes, start: start.strict_as(), last, runs: 0 });
        self.exits_within.push(self.exits.len().strict_as());
    }

    /// Makes the writes up to the last exit that applies, and gives the transition before it with its start. That one is
    /// left to the caller to count and to end.
    #[inline(never)]
    pub fn apply(
        &mut self,
        words: &[u32],
        this: u32,
        heap: &mut Heap,
        histories: &mut Histories,
    ) -> Option<(TransitionId, usize)> {
        self.score -= WORDS_FOR_AN_ATTEMPT;
        let mut exits = usize::from(self.exits_within[if this == self.this { self.agreeing_words(words) } else { 0 }]);
        let index = |cell: &Cell| words[cell.slot as usize] & !event::OPERAND;
        for read in &self.reads[..self.exits.get(exits.wrapping_sub(1))?.reads.into()] {
            let found = match read.kind {
                AccessKind::Field => heap.number_at(read.object, read.slot),
                AccessKind::Element => heap.number_at(read.object, index(read)),
                AccessKind::Contents => heap.number_of_own_contents(read.object),
                _ => heap.statics.number_at(read.slot, &mut heap.numbers),
            };
            if found != read.number {
                exits = read.limit.into();
                break;
            }
        }
        let exit = self.exits.get_mut(exits.wrapping_sub(1))?;
        for write in self.writes[..exit.writes.into()].iter().filter(|write| write.limit >= exit.writes) {
            let cell = heap.numbers.cell_of(write.number);
            match write.kind {
                AccessKind::Field => heap.write(write.object, write.slot, cell),
                AccessKind::Element => heap.write_element(write.object, index(write), cell, histories),
                _ => heap.write_static(write.slot, cell),
            }
        }
        exit.runs += 1;
        self.score = HIGHEST_SCORE.min(self.score + i32::from(exit.start));
        self.has_paid_off |= self.score == HIGHEST_SCORE;
        Some((exit.last, exit.start.into()))
    }

    #[inline(always)]
    fn agreeing_words(&self, words: &[u32]) -> usize {
        let mut agreeing = 0;
        for (&words, &[expected, masks]) in words.as_chunks::<WORDS_AT_ONCE>().0.iter().zip(&self.pattern) {
            let equal = ((u32x8::from_array(words) ^ expected) & masks).simd_eq(u32x8::ZERO).to_bitmask();
            if equal != (1 << WORDS_AT_ONCE) - 1 {
                return agreeing + equal.trailing_ones() as usize;
            }
            agreeing += WORDS_AT_ONCE;
        }
        agreeing.min(self.exits_within.len() - 1)
    }

    #[inline(always)]
    pub fn is_failing(&self) -> bool {
        self.score < 0
    }

    #[cfg(test)]
    pub fn runs(&self) -> u64 {
        self.exits.iter().map(|exit| exit.runs).sum()
    }

    /// Hands its counts to its transitions.
    pub fn flush_runs(&mut self, all: &mut [Transition]) {
        let Self { exits, members, .. } = std::mem::take(self);
        for exit in exits.iter().filter(|exit| exit.runs > 0) {
            members[..usize::from(exit.members) - 1].iter().for_each(|&member| all[member as usize].runs += exit.runs);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_before_a_path_with_more_writes_than_it_can_number() {
        let (cut, nine_writes) = (0, 1);
        let all =
            [Transition::default(), Transition { ending: Ending::Segment, access_count: 9, ..Default::default() }];
        let at = |start, id| Applied { id, start, this: event::FIRST_OBJECT };
        let applied = [vec![at(0, cut), at(1, cut)], vec![at(2, nine_writes); 8000], vec![at(2, cut)]].concat();
        let words = [7; WORDS_AT_ONCE];
        let mut block = Superblock::of(&applied, &words, &all).unwrap();
        let exit = block.apply(&words, event::FIRST_OBJECT, &mut Heap::new(Vec::new()), &mut Histories::new());
        assert_eq!(exit, Some((cut, 1)));
    }
}
