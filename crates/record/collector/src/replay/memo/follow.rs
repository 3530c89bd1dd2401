//! The hot loop: applies a transition, and guesses the next from what followed it last time.

use crate::counting::transition_table::TransitionTable;
use crate::counting::transitions::{Ending, Transition, TransitionId, TransitionKey};
use crate::decode::classes::Method;
use crate::decode::path::{ObjectSource, register};
use crate::decode::segments::{Access, AccessKind};
use crate::prefetch;
use crate::replay::thread::{CALL_OUTSIDE_TEST, CallStage, Entered, PendingCall, Thread};
use crate::sets::history::Histories;
use crate::shadow::heap::{Heap, id_of};
use crate::shadow::numbered::ValueNumber;
use difa_trace::event;

/// Stands for the result of a call that has entered no traced method so far.
pub const NOTHING_ENTERED: ValueNumber = ValueNumber(u32::MAX - 1);

/// Marks the number of a segment that stands in for an event, as it is not its path's first.
pub const LATER_SEGMENT: u32 = 1 << 31;

/// Another processor has written the words, so they are fetched this far ahead.
const WORDS_AHEAD: usize = 256;

/// Where the replay is. The top frame lags behind it until [`Cursor::update_frame`].
#[derive(Clone, Copy)]
pub struct Cursor {
    pub key: TransitionKey,
    /// Of the event's first operand, among the words.
    pub start: usize,
    pub this: u32,
    /// Whose guesses are for this event.
    pub previous: TransitionId,
    /// The last transition, if the frame does not show it yet; or 0.
    pub unshown: TransitionId,
    /// The path must be finished from memory.
    pub is_committed: bool,
    /// Frames below this one have their registers.
    pub lowest_changed: usize,
}

impl Cursor {
    #[inline(always)]
    pub fn operands<'w>(&self, words: &'w [u32]) -> &'w [u32] {
        &words[self.start..][..self.key.operands as usize]
    }

    /// Moves to the event whose words begin at `start`. Returns whether it is all there.
    #[inline(always)]
    pub fn find_event(&mut self, words: &[u32]) -> bool {
        let rest = words.get(self.start..).unwrap_or_default();
        let Some((&event, operands)) = rest.iter().zip(0..).find(|&(word, _)| word & event::OPERAND == 0) else {
            return false;
        };
        (self.key.event, self.key.operands) = (event, operands);
        true
    }

    /// Gives the top frame its state, its pending call and that call's operands or result.
    #[inline(always)]
    pub fn update_frame(&mut self, words: &[u32], all: &[Transition], thread: &mut Thread, heap: &Heap) {
        let id = std::mem::take(&mut self.unshown);
        let (last, frame) = (&all[id as usize], thread.frames.last_mut().expect("a frame is running"));
        frame.state = self.key.state;
        match last.ending {
            _ if id == 0 => {}
            Ending::Call => {
                let (path, call, stage) = (last.subject, last.detail, CallStage::Made);
                (frame.call, frame.is_delegating) =
                    (Some(PendingCall { path, call, stage, ..CALL_OUTSIDE_TEST }), last.is_delegation);
                thread.operands.truncate(frame.first_operand);
                for &operand in &words[self.start - 1 - usize::from(last.kept_operands)..self.start - 1] {
                    thread.operands.push(operand);
                }
            }
            Ending::Cut => {
                (frame.call, frame.is_delegating) = (None, false);
                thread.operands.truncate(frame.first_operand);
            }
            Ending::Return => {
                let result = heap.numbers.cell_of(ValueNumber(last.next)).value();
                thread.registers[(frame.first_register + register::RESULT) as usize] = result;
            }
            Ending::Segment | Ending::Entry => {}
        }
    }
}

#[inline(always)]
pub fn read(access: Access, this: u32, words: &[u32], heap: &mut Heap, histories: &mut Histories) -> ValueNumber {
    let place = access.place(this, words);
    match access.kind {
        AccessKind::Contents => heap.number_of_array_contents(place.object, histories),
        _ => heap.number_at(place),
    }
}

/// Whether the transition at the cursor finds what it found before.
#[inline(always)]
pub fn reads_the_same(
    transition: &Transition,
    cursor: &Cursor,
    words: &[u32],
    heap: &mut Heap,
    histories: &mut Histories,
) -> bool {
    for &(access, known) in transition.reads() {
        let place = access.place(cursor.this, &words[cursor.start..]);
        let is_same = match access.kind {
            AccessKind::Contents => {
                heap.array_contents(place.object, histories, drop) == heap.numbers.cell_of(known).value()
            }
            _ => heap.number_at(place) == known,
        };
        if !is_same {
            return false;
        }
    }
    true
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// The general replay must go on.
    Done,
    /// The cursor is at an event that may be known after all.
    Unguessed,
    /// This transition applies, and is yet to be applied.
    Before(TransitionId),
    /// Likewise, but its superblock is due to be made or reviewed.
    ForSuperblock(TransitionId),
}

/// Applies `first` and, unless `IS_SINGLE`, goes on for as long as its guesses are right.
#[inline(never)]
pub fn follow<const IS_SINGLE: bool>(
    (outer, words, first): (&mut Cursor, &[u32], TransitionId),
    TransitionTable { all, guesses, superblocks, .. }: &mut TransitionTable,
    methods: &[Method],
    thread: &mut Thread,
    heap: &mut Heap,
    histories: &mut Histories,
) -> Stop {
    let (mut cursor, mut id, all, guesses) = (*outer, first, &mut all[..], &guesses[..]);
    // A superblock checks its first transition itself.
    let mut is_checked = true;
    let stop = loop {
        let (transition, mut exit) = (&all[id as usize], None);
        let superblock = transition.superblock as usize;
        let is_tried = !IS_SINGLE && superblock != 0 && !superblocks[superblock].payoff.is_due_for_review();
        if is_tried {
            let expect = |last: TransitionId| {
                prefetch::item(all, last as usize);
                prefetch::item(guesses, last as usize);
            };
            exit = superblocks[superblock].apply(&words[cursor.start..], cursor.this, heap, histories, expect);
        }
        if let Some((last, start)) = exit {
            (id, cursor.start) = (last, cursor.start + start);
            cursor.key.operands = all[id as usize].key.operands;
            prefetch::lines(words.get(cursor.start + WORDS_AHEAD..).unwrap_or_default(), 3);
        } else if !is_checked && !reads_the_same(transition, &cursor, words, heap, histories) {
            break Stop::Unguessed;
        } else {
            match &mut all[id as usize] {
                _ if IS_SINGLE => {}
                Transition { superblock: 0, wait: wait @ 1.., .. } => *wait -= 1,
                _ if is_tried => superblocks[superblock].payoff.note(0),
                _ => break Stop::ForSuperblock(id),
            }
            write(&all[id as usize], cursor.this, &words[cursor.start..], heap, histories);
        }
        let transition = &all[id as usize];
        let (mut state, mut returned, mut previous) = (transition.next, ValueNumber::default(), id);
        match transition.ending {
            Ending::Segment | Ending::Cut => {}
            Ending::Call => returned = NOTHING_ENTERED,
            Ending::Entry => {
                cursor.update_frame(words, all, thread, heap);
                cursor.this = cursor.operands(words).first().copied().unwrap_or(0);
                if !enter(transition, id, cursor.this, &methods[transition.subject as usize], thread) {
                    break Stop::Done;
                }
            }
            Ending::Return => {
                (previous, returned) = (thread.leave().entry, ValueNumber(transition.next));
                let caller = thread.frames.last().expect("it was entered directly");
                (state, cursor.this) = (caller.state, caller.this);
                cursor.lowest_changed = cursor.lowest_changed.min(thread.frames.len() - 1);
            }
        }
        let next_segment = (transition.ending == Ending::Segment).then_some(transition.subject);
        all[id as usize].runs += 1;
        (cursor.key.state, cursor.key.returned, cursor.previous, cursor.unshown) = (state, returned, previous, id);
        if let Some(segment) = next_segment {
            cursor.key.event = LATER_SEGMENT | segment;
        } else {
            cursor.start += cursor.key.operands as usize + 1;
            if !cursor.find_event(words) {
                break Stop::Done;
            }
        }
        is_checked = false;
        id = guesses[previous as usize][cursor.key.guess()];
        if IS_SINGLE || all[id as usize].key != cursor.key {
            break Stop::Unguessed;
        }
    };
    *outer = cursor;
    stop
}

#[inline(always)]
fn write(transition: &Transition, this: u32, words: &[u32], heap: &mut Heap, histories: &mut Histories) {
    for &(access, number) in transition.writes() {
        let (place, cell) = (access.place(this, words), heap.numbers.cell_of(number));
        match access.kind {
            AccessKind::Element => heap.write_element(place.object, place.slot, cell, histories),
            _ => heap.write_at(place, cell),
        }
    }
}

/// Fails if the call was on another object, which is untraced and has called the method in turn.
#[inline(always)]
fn enter(entry: &Transition, id: TransitionId, this: u32, method: &Method, thread: &mut Thread) -> bool {
    let (caller, receiver) =
        (thread.frames.last_mut().expect("a frame is running"), ObjectSource::from_bits(entry.detail));
    if receiver != ObjectSource::Nothing && id_of(caller.object(receiver, &thread.operands)) != id_of(this) {
        return false;
    }
    caller.call.iter_mut().for_each(|call| call.stage = CallStage::Direct);
    let inherited_fields = caller.is_delegating.then_some(caller.first_field_before_super);
    let frame = thread.push(entry.subject, method, this, Entered::Directly);
    frame.entry = id;
    frame.first_field_before_super = inherited_fields.unwrap_or(frame.first_field_before_super);
    true
}
