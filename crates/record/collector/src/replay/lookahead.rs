//! Fetches what the general replay will need for the events ahead.
//!
//! A large program's paths and objects do not fit the processor's caches, and each is found through a chain of tables.
//! Going through one link of many chains at a time lets their misses overlap.

use crate::decode::program::{Meaning, Program};
use crate::prefetch;
use crate::replay::running_test::Test;
use difa_trace::event;

const WORDS_AT_ONCE: usize = 64;
const FEWEST_WORDS_AHEAD: usize = 24;
/// A program with fewer stays in the caches.
const FEWEST_PATHS: usize = 4096;

#[derive(Default)]
pub struct Lookahead {
    /// The first word that nothing has been fetched for.
    end: usize,
}

impl Lookahead {
    #[inline(always)]
    pub fn keep_ahead_of(&mut self, position: usize, words: &[u32], program: &Program, test: &Test) {
        if position + FEWEST_WORDS_AHEAD >= self.end && program.paths.len() >= FEWEST_PATHS {
            let start = self.end.max(position);
            words.get(start..).and_then(<[u32]>::first_chunk).into_iter().for_each(|next| fetch(next, program, test));
            self.end = start + WORDS_AT_ONCE;
        }
    }
}

#[inline(never)]
fn fetch(words: &[u32; WORDS_AT_ONCE], program: &Program, test: &Test) {
    let (mut events, mut operands, mut event_count) = ([0; WORDS_AT_ONCE], [0; WORDS_AT_ONCE], 0);
    for (position, &word) in words.iter().enumerate() {
        (events[event_count % WORDS_AT_ONCE], operands[(position - event_count) % WORDS_AT_ONCE]) = (word, word);
        event_count += usize::from(word & event::OPERAND == 0);
    }
    let (paths, tally) = (&mut events[..event_count], &test.tally);
    for word in paths.iter_mut() {
        *word = if let Meaning::Path(path) = program.known_event(*word).meaning { path } else { 0 };
        prefetch::item(&program.paths, *word as usize);
        prefetch::item(&tally.paths, *word as usize);
    }
    test.heap.prefetch(&mut operands[..WORDS_AT_ONCE - event_count]);
    for &index in paths.iter() {
        let (Some(path), Some(state)) = (program.paths.get(index as usize), tally.paths.get(index as usize)) else {
            continue;
        };
        prefetch::lines(&path.ops, 3);
        prefetch::item(&path.local_reads, 0);
        prefetch::lines(&tally.joins.last[state.first_join as usize..], 2);
        prefetch::item(&tally.reads, state.first_read as usize);
        tally.course.prefetch(index);
    }
}
