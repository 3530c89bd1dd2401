//! What a segment or an entry did from a given state and inputs, and how often it has done so since.

use crate::decode::segments::{Access, MOST_ACCESSES};
use crate::shadow::numbered::ValueNumber;

/// An index. 0 is one that never applies.
pub type TransitionId = u32;

pub(super) const GUESS_BITS: u32 = 4;

/// What a transition applies to, besides the cells that it reads.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TransitionKey {
    pub event: u32,
    pub state: u32,
    /// What the last call gave.
    pub returned: ValueNumber,
    pub operands: u32,
}

impl TransitionKey {
    /// Which of a transition's guesses is for this one.
    #[inline(always)]
    pub fn guess(self) -> usize {
        ((self.event ^ self.returned.0.rotate_left(11)).wrapping_mul(0x9E37_79B1) >> (32 - GUESS_BITS)) as usize
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Ending {
    /// Another segment of the same path follows, which is `subject`.
    Segment,
    #[default]
    Cut,
    /// The path `subject` is cut before a call.
    Call,
    /// The method `subject` is entered.
    Entry,
    Return,
}

/// Two cache lines, of which most transitions use the first.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Transition {
    pub key: TransitionKey,
    pub runs: u64,
    /// The frame's next state; for a return, the number of its result.
    pub next: u32,
    pub ending: Ending,
    pub read_count: u8,
    pub access_count: u8,
    /// For a call: how many of the last operands are its own.
    pub kept_operands: u8,
    /// An index into `TransitionTable::superblocks`, or 0.
    pub superblock: u32,
    /// The runs until one is made to start here.
    pub wait: u32,
    /// The reads with what they must find, and then the writes.
    pub accesses: [(Access, ValueNumber); MOST_ACCESSES],
    pub subject: u32,
    /// For a call, its number in its path. For an entry, the source of the object that must be its `this`.
    pub detail: u32,
    /// Where its part of `TransitionTable::counted` ends.
    pub counted_end: u32,
    pub is_delegation: bool,
    /// How many superblocks in a row have not paid.
    pub failures: u8,
}

impl Transition {
    #[inline(always)]
    pub fn reads(&self) -> &[(Access, ValueNumber)] {
        &self.accesses[..self.read_count.into()]
    }

    #[inline(always)]
    pub fn writes(&self) -> &[(Access, ValueNumber)] {
        &self.accesses[self.read_count.into()..self.access_count.into()]
    }
}
