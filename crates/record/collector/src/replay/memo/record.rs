//! Makes a superblock of what follows a hot transition, which may take the place of an earlier one.

use crate::counting::superblocks::{Applied, MOST_WORDS, Superblock};
use crate::counting::transitions::{Ending, TransitionId};
use crate::replay::execute::Executor;
use crate::replay::memo::AFTER_CALL;
use crate::replay::memo::follow::{Cursor, Stop};

impl Executor<'_> {
    /// Applies `first` and what comes after it, one transition at a time.
    #[inline(never)]
    pub(super) fn record_superblock(&mut self, cursor: &mut Cursor, words: &[u32], first: TransitionId) -> Stop {
        let (origin, depth) = (cursor.start, self.thread.frames.len());
        let (mut applied, mut id, mut after_call) = (Vec::new(), first, None);
        let is_entry = self.test.tally.transitions.all[first as usize].ending == Ending::Entry;
        let stop = loop {
            let start = cursor.start - origin;
            let step = Applied { id, start, this: cursor.this, after_call };
            let stop = self.follow_guesses::<true>(cursor, words, id);
            applied.extend((cursor.unshown == id).then_some(step));
            if stop != Stop::Unguessed || is_entry || self.thread.frames.len() < depth || start > MOST_WORDS {
                break stop;
            }
            after_call = self.settled_call(cursor, words);
            match self.find_transition(cursor, words) {
                None => break Stop::Done,
                Some(next) if cursor.key.event & AFTER_CALL != 0 && after_call.is_none() => break Stop::Before(next),
                Some(next) => id = next,
            }
        };
        let transitions = &mut self.test.tally.transitions;
        let words = &words[origin..cursor.start];
        let superblock =
            if is_entry { None } else { Superblock::of(&applied, words, &transitions.all, &self.test.heap.numbers) };
        transitions.attach(first, superblock, self.program.memo_policy);
        stop
    }
}
