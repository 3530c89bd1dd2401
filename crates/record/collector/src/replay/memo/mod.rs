//! Replays hot code from memory.
//!
//! Histories soon stop growing, so a hot frame keeps coming back to the same few states, and reads the same few values
//! from the heap. Here a frame is only the number of its state, and each segment of a path is a transition: if it finds
//! the values that it found before, it makes the same writes and leads to the same state. Its counts wait until the
//! test ends. `follow` guesses each transition from the one before, this file finds those that it misses, and `learn`
//! makes new ones.
//!
//! A frame's registers and decisions are out of date only while this module runs. It loads them before it returns.

mod follow;
mod learn;
mod record;
mod settled;

use crate::counting::transition_table::Review;
use crate::counting::transitions::TransitionId;
use crate::decode::path::register;
use crate::decode::program::Meaning;
use crate::decode::segments::{EndingCall, HotPath, MOST_ACCESSES};
use crate::replay::execute::Executor;
use crate::replay::running_test::Test;
use crate::replay::thread::{CALL_OUTSIDE_TEST, CallStage, Entered, PendingCall};
use crate::shadow::numbered::ValueNumber;
use az::StrictAs;
use difa_trace::event;
use follow::{Cursor, LATER_SEGMENT, NOTHING_ENTERED, Stop, follow, read, reads_the_same};

/// Code that never repeats itself must lose little by trying. So each general run of a path earns it one credit, and so
/// do a few words from memory for any path. These are the prices.
const PRICE_OF_LEARNING: i64 = 256;
const PRICE_OF_NUMBERING_A_FRAME: i64 = 32;
const WORDS_FOR_A_CREDIT: usize = 4;

/// Stands for the result of a call that has run callbacks, or began outside the test.
const NOT_DIRECT: ValueNumber = ValueNumber(u32::MAX - 2);

/// Marks an event whose call has been finished, so that no guess can pass over that.
const AFTER_CALL: u32 = event::ID_LIMIT;

impl Executor<'_> {
    /// Replays events up to the first that the general replay must take. Returns how many words it took.
    #[inline(never)]
    pub fn replay_from_memory(&mut self, words: &[u32]) -> usize {
        let (frame, lowest_changed) = (self.top(), self.thread.frames.len() - 1);
        let mut cursor = Cursor {
            key: Default::default(),
            start: 0,
            this: frame.this,
            previous: 0,
            unshown: 0,
            is_committed: false,
            lowest_changed,
        };
        (cursor.key.state, cursor.key.returned) = (frame.state, self.last_result());
        let mut stop = if cursor.find_event(words) { Stop::Unguessed } else { Stop::Done };
        let first_state = cursor.key.state;
        let first_path = self.program.known_event(cursor.key.event).meaning;
        loop {
            stop = match stop {
                Stop::Done => break,
                Stop::Unguessed => match self.find_transition(&mut cursor, words) {
                    Some(id) => self.follow_guesses::<false>(&mut cursor, words, id),
                    None => break,
                },
                Stop::Before(id) => self.follow_guesses::<false>(&mut cursor, words, id),
                Stop::ForSuperblock(id) => match self.test.tally.transitions.review(id) {
                    Review::RecordAnother => self.record_superblock(&mut cursor, words, id),
                    Review::Done => Stop::Before(id),
                },
            };
        }
        if cursor.start > 0 {
            self.update_frame(&mut cursor, words);
            self.load_frames_from(cursor.lowest_changed);
            // Numbering the frame has paid if enough has followed.
            let refund = PRICE_OF_NUMBERING_A_FRAME.min(4 * cursor.start.strict_as::<i64>());
            if let (Meaning::Path(path), 0) = (first_path, first_state) {
                self.test.tally.paths[path as usize].credit += refund;
            }
        }
        cursor.start
    }

    #[inline(always)]
    fn follow_guesses<const IS_SINGLE: bool>(&mut self, cursor: &mut Cursor, words: &[u32], id: TransitionId) -> Stop {
        let Test { tally, heap, histories, shared_credit, .. } = &mut *self.test;
        let (transitions, methods, start) = (&mut tally.transitions, &self.program.methods, cursor.start);
        let stop = follow::<IS_SINGLE>((cursor, words, id), transitions, methods, self.thread, heap, histories);
        *shared_credit += ((cursor.start - start) / WORDS_FOR_A_CREDIT).strict_as::<i64>();
        stop
    }

    fn last_result(&mut self) -> ValueNumber {
        match self.top().call {
            Some(call @ PendingCall { stage: CallStage::Direct, .. }) if self.site(call).has_result => {
                self.number_of_result()
            }
            Some(PendingCall { stage: CallStage::Direct, .. }) | None => ValueNumber::default(),
            Some(PendingCall { stage: CallStage::Made, .. }) => NOTHING_ENTERED,
            Some(_) => NOT_DIRECT,
        }
    }

    #[inline]
    fn number_of_result(&mut self) -> ValueNumber {
        let result =
            if self.program.analyses.operands() { *self.register(register::RESULT) } else { Default::default() };
        self.test.heap.numbers.cell(result).number
    }

    #[inline]
    fn update_frame(&mut self, cursor: &mut Cursor, words: &[u32]) {
        cursor.update_frame(words, &self.test.tally.transitions.all, self.thread, &self.test.heap);
    }

    fn load_frames_from(&mut self, lowest: usize) {
        for frame in lowest..self.thread.frames.len() {
            if frame > lowest {
                self.thread.frames[frame].first_decision = self.thread.decisions.len();
            }
            if self.thread.frames[frame].state != 0 {
                self.test.states.load(self.thread, frame);
            }
        }
    }

    /// `None` leaves the event to the general replay.
    #[inline(always)]
    fn find_transition(&mut self, cursor: &mut Cursor, words: &[u32]) -> Option<TransitionId> {
        let program = self.program;
        let id = if cursor.key.event & LATER_SEGMENT != 0 {
            let number = cursor.key.event & !LATER_SEGMENT;
            self.find_segment(cursor, words, number)?
        } else {
            let event = program.known_event(cursor.key.event);
            if event.meaning == Meaning::Enter {
                self.find_entry(cursor, words, event.method)?
            } else {
                let hot = program.hot_paths.get(event.hot as usize)?;
                self.prepare_path(cursor, words, event.method, hot)?;
                self.find_segment(cursor, words, hot.first_segment)?
            }
        };
        self.test.tally.transitions.guesses[cursor.previous as usize][cursor.key.guess()] = id;
        Some(id)
    }

    fn find_entry(&mut self, cursor: &mut Cursor, words: &[u32], callee: u32) -> Option<TransitionId> {
        let key = cursor.key;
        self.test.tally.transitions.find(key, &[]).or_else(|| {
            self.update_frame(cursor, words);
            let pending = self.top().call.filter(|call| call.stage == CallStage::Made && key.state != 0)?;
            let this = cursor.operands(words).first().copied().unwrap_or(0);
            let is_whole = key.operands == u32::from(self.program.methods[callee as usize].reports_this);
            // Which methods a test has entered is asked before its transitions are counted.
            let is_known = self.test.tally.has_entered(callee);
            (is_whole && is_known && self.is_direct(self.site(pending), callee, this) && self.can_pay(pending.path))
                .then(|| {
                    self.pay_for_learning(pending.path);
                    self.learn_entry(key, pending, callee)
                })
        })
    }

    /// Checks that the event fits the frame, and numbers the frame's state if need be.
    #[inline(always)]
    fn prepare_path(&mut self, cursor: &mut Cursor, words: &[u32], method: u32, hot: &HotPath) -> Option<()> {
        let frame = self.top();
        let fits = frame.method == method
            && cursor.key.operands == hot.own_operands
            && (frame.entered == Entered::Directly || !hot.end.is_return())
            && self.test.heap.cell_bytes <= self.test.heap.cell_allowance;
        let path = self.test.tally.paths.get(hot.path as usize).filter(|path| fits && path.runs > 0)?;
        if cursor.key.state == 0 {
            (path.credit >= 0).then_some(())?;
            self.update_frame(cursor, words);
            self.has_operands_for(hot).then_some(())?;
            self.test.tally.paths[hot.path as usize].credit -= PRICE_OF_NUMBERING_A_FRAME;
            cursor.key.state = self.test.states.of_top_frame(self.thread, None, hot.live_before.iter().copied());
            // The state lacks what other paths read, so there is no way back to the general replay.
            cursor.is_committed = true;
        }
        Some(())
    }

    fn has_operands_for(&self, hot: &HotPath) -> bool {
        self.thread.operands.len() == self.top().first_operand + hot.inherited_operands as usize
    }

    #[inline(always)]
    fn find_segment(&mut self, cursor: &mut Cursor, words: &[u32], number: u32) -> Option<TransitionId> {
        let segment = &self.program.segments[number as usize];
        let hot = &self.program.hot_paths[segment.hot_path as usize];
        let mut is_committed = std::mem::take(&mut cursor.is_committed) || !segment.is_first;
        if let Some(call) = segment.after_call.as_ref().filter(|call| call.needs_finishing(cursor.key.returned)) {
            self.commit(cursor, words, hot, is_committed)?;
            is_committed = true;
            self.end_call(cursor, call, hot.path);
            let Test { tally, heap, histories, .. } = &mut *self.test;
            let id = tally.transitions.guesses[cursor.previous as usize][cursor.key.guess()];
            let guess = &tally.transitions.all[id as usize];
            if guess.key == cursor.key && reads_the_same(guess, cursor, words, heap, histories) {
                return Some(id);
            }
        }
        let mut numbers = [ValueNumber::default(); MOST_ACCESSES];
        let numbers = &mut numbers[..segment.reads().len()];
        for (number, &access) in numbers.iter_mut().zip(segment.reads()) {
            *number = read(access, cursor.this, &words[cursor.start..], &mut self.test.heap, &mut self.test.histories);
        }
        self.test.tally.transitions.find(cursor.key, numbers).or_else(|| {
            self.commit(cursor, words, hot, is_committed)?;
            self.pay_for_learning(hot.path);
            Some(self.learn_segment(cursor.key, numbers, hot, (number, segment)))
        })
    }

    /// Gives the frame the path's operands, after which the path must be finished here. Fails if it is not worth it.
    #[inline(always)]
    fn commit(&mut self, cursor: &mut Cursor, words: &[u32], hot: &HotPath, is_committed: bool) -> Option<()> {
        self.update_frame(cursor, words);
        (is_committed || (self.can_pay(hot.path) && self.has_operands_for(hot))).then_some(())?;
        let inherited = self.top().first_operand + hot.inherited_operands as usize;
        self.thread.operands.resize(inherited, 0);
        cursor.operands(words).iter().for_each(|&operand| self.thread.operands.push(operand));
        Some(())
    }

    #[inline(always)]
    fn end_call(&mut self, cursor: &mut Cursor, call: &EndingCall, path: u32) {
        if let Some(call) = call.uncut {
            self.top_mut().call = Some(PendingCall { path, call, stage: CallStage::Made, ..CALL_OUTSIDE_TEST });
        }
        if call.reads_arguments {
            self.load_top_frame();
        } else if self.program.analyses.operands() {
            *self.register(register::CALL) = self.test.states.value_of_call(cursor.key.state);
        }
        self.finish_call(call.result, call.binds_this);
        cursor.this = self.top().this;
        cursor.key.event |= AFTER_CALL;
        cursor.key.returned = if call.is_result_used { self.number_of_result() } else { ValueNumber::default() };
    }

    #[inline]
    fn can_pay(&self, path: u32) -> bool {
        self.test.shared_credit >= 0 || self.test.tally.paths[path as usize].credit >= 0
    }

    fn pay_for_learning(&mut self, path: u32) {
        let own = &mut self.test.tally.paths[path as usize].credit;
        *if *own < 0 && self.test.shared_credit >= 0 { &mut self.test.shared_credit } else { own } -= PRICE_OF_LEARNING;
    }
}

impl EndingCall {
    #[inline(always)]
    fn needs_finishing(&self, returned: ValueNumber) -> bool {
        self.binds_this || (self.has_effect && (self.uncut.is_some() || is_of_untraced_call(returned)))
    }
}

#[inline(always)]
fn is_of_untraced_call(returned: ValueNumber) -> bool {
    returned == NOTHING_ENTERED || returned == NOT_DIRECT
}
