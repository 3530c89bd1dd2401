//! Runs of transitions that are checked and applied as one.
//!
//! A superblock is what one frame and its callees once did from some transition on, with the very objects that they used.
//! Only array indexes may differ. So its words can be compared in bulk, each field is read once and written once, and
//! the callees need no frames. It can be left at any *exit*: the end of a path of its own frame.
//!
//! It may hold *settled calls*: untraced calls whose objects have all their history already, so that they only count.

mod build;
mod payoff;

pub use build::{Applied, SettledCall};
pub use payoff::Payoff;

use crate::counting::transitions::{Transition, TransitionId};
use crate::prefetch;
use crate::sets::history::{Histories, History, Origin, Value};
use crate::shadow::contents::Settled;
use crate::shadow::heap::{Heap, Slot};
use crate::shadow::numbered::{Cell, ValueNumber};
use difa_trace::event;
use std::ops::Range;
use wide::u32x8;

pub const MOST_WORDS: usize = 256;
const WORDS_AT_ONCE: usize = 8;

/// A statement, the untraced method that it calls, and the call's history.
pub type UntracedCall = (u32, u32, History);

/// A field or an element, in one form so that reading them takes no branch.
#[derive(Clone, Copy)]
struct Read {
    place: Slot,
    /// The bits of the word at `word` that are added to the slot. A field has none.
    index_bits: u32,
    word: u16,
    exits_before: u16,
    number: ValueNumber,
}

/// What must hold of an object's contents.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Expected {
    OfArray(Value),
    ForCall(Settled),
}

#[derive(Clone, Copy)]
struct Check {
    object: u32,
    expected: Expected,
    exits_before: u16,
}

#[derive(Clone, Copy)]
struct ElementWrite {
    array: u32,
    /// The word that holds the index.
    word: u16,
    /// An earlier write has given the array's contents this value already.
    is_repeat: bool,
    cell: Cell,
}

/// How much of each list comes before it.
struct Exit {
    reads: u16,
    checks: u16,
    element_writes: u16,
    members: u16,
    calls: u16,
    start: u16,
    /// The last write to each field, and to each object's contents.
    field_writes: Range<u16>,
    writers: Range<u16>,
    last: TransitionId,
    runs: u64,
}

#[derive(Default)]
#[repr(align(64))]
pub struct Superblock {
    this: u32,
    pub payoff: Payoff,
    /// The words. Where any operand will do, as for an index, there is a zero.
    pattern: Box<[u32x8]>,
    /// By the number of words that agree: how many exits lie within them.
    exits_within: Vec<u16>,
    exits: Vec<Exit>,
    reads: Vec<Read>,
    checks: Vec<Check>,
    field_writes: Vec<(Slot, Cell)>,
    element_writes: Vec<ElementWrite>,
    /// An object, and the settled call that wrote it.
    writers: Vec<(u32, Origin)>,
    members: Vec<TransitionId>,
    calls: Vec<UntracedCall>,
    /// The one whose place it has on trial.
    pub rival: Option<Box<Superblock>>,
}

impl Superblock {
    /// Makes the writes up to the last exit that applies, and gives the transition before it with its start. That one is
    /// left to the caller to count and to end, and `expect` hears early which it is likely to be.
    #[inline(never)]
    pub fn apply(
        &mut self,
        words: &[u32],
        this: u32,
        heap: &mut Heap,
        histories: &mut Histories,
        expect: impl FnOnce(TransitionId),
    ) -> Option<(TransitionId, usize)> {
        // Each list would otherwise miss the cache only after the one before it.
        prefetch::item(&self.exits_within, 0);
        prefetch::lines(&self.exits, 2);
        prefetch::lines(&self.reads, 4);
        prefetch::lines(&self.field_writes, 2);
        prefetch::item(&self.checks, 0);
        let mut exits = self.exits_within[if this == self.this { self.agreeing_words(words) } else { 0 }];
        let Exit { reads, checks, last, ref field_writes, .. } = *self.exits.get(usize::from(exits).wrapping_sub(1))?;
        prefetch::lines(&self.field_writes[field_writes.start.into()..], 2);
        expect(last);
        for read in &self.reads[..reads.into()] {
            let slot = read.place.slot | words[usize::from(read.word)] & read.index_bits;
            if heap.number_at(Slot { slot, ..read.place }) != read.number {
                exits = read.exits_before;
                break;
            }
        }
        for check in &self.checks[..checks.into()] {
            if !check.holds(heap, histories) {
                exits = exits.min(check.exits_before);
                break;
            }
        }
        let exit = self.exits.get_mut(usize::from(exits).wrapping_sub(1))?;
        for &(place, cell) in within(&self.field_writes, &exit.field_writes) {
            heap.write_at(place, cell);
        }
        for &(object, origin) in within(&self.writers, &exit.writers) {
            let contents = heap.object(object).contents;
            heap.contents[contents].value.origin = origin;
        }
        for write in &self.element_writes[..exit.element_writes.into()] {
            let index = words[usize::from(write.word)] & !event::OPERAND;
            if write.is_repeat {
                heap.write(write.array, index, write.cell);
            } else {
                heap.write_element(write.array, index, write.cell, histories);
            }
        }
        exit.runs += 1;
        self.payoff.note(exit.start);
        Some((exit.last, exit.start.into()))
    }

    #[inline(always)]
    fn agreeing_words(&self, words: &[u32]) -> usize {
        let mut agreeing = 0;
        for (&words, &expected) in words.as_chunks::<WORDS_AT_ONCE>().0.iter().zip(&self.pattern) {
            let words = u32x8::from_array(words);
            // The mask has the highest bits, which in a word mark an operand.
            let equal = (words.simd_eq(expected) | words & expected.simd_eq(u32x8::ZERO)).to_bitmask();
            if equal != (1 << WORDS_AT_ONCE) - 1 {
                agreeing += equal.trailing_ones() as usize;
                break;
            }
            agreeing += WORDS_AT_ONCE;
        }
        agreeing.min(self.exits_within.len() - 1)
    }

    /// How often it has run, and how many settled calls that stood for.
    #[cfg(test)]
    pub fn runs(&self) -> [u64; 2] {
        let sum = |each: fn(&Exit) -> u64| self.exits.iter().map(|exit| exit.runs * each(exit)).sum();
        [sum(|_| 1), sum(|exit| exit.calls.into())]
    }

    /// Hands its counts to its transitions, and those of its settled calls to `count`.
    pub fn flush_runs(self, all: &mut [Transition], mut count: impl FnMut(UntracedCall, u64)) {
        let Self { exits, members, calls, .. } = self;
        for exit in exits.iter().filter(|exit| exit.runs > 0) {
            members[..usize::from(exit.members) - 1].iter().for_each(|&member| all[member as usize].runs += exit.runs);
            calls[..exit.calls.into()].iter().for_each(|&call| count(call, exit.runs));
        }
    }

    pub fn bytes(&self) -> usize {
        let reads = size_of_val(&self.reads[..]) + size_of_val(&self.checks[..]);
        let writes = size_of_val(&self.field_writes[..]) + size_of_val(&self.element_writes[..]);
        // The rest is small beside these, and lists have room to spare.
        2 * (size_of_val(&self.pattern[..]) + size_of_val(&self.exits[..]) + reads + writes)
    }
}

impl Check {
    #[inline(always)]
    fn holds(&self, heap: &mut Heap, histories: &mut Histories) -> bool {
        let contents = heap.object(self.object).contents;
        match self.expected {
            Expected::OfArray(value) => {
                let node = &heap.contents[contents];
                node.value == value && node.backing().is_empty()
            }
            Expected::ForCall(settled) => heap.contents.is_settled(contents, settled, histories),
        }
    }
}

#[inline(always)]
fn within<'l, T>(list: &'l [T], range: &Range<u16>) -> &'l [T] {
    &list[range.start.into()..range.end.into()]
}
