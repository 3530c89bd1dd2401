//! Takes the events out of the threads' buffers, in an order that respects happens-before.
//!
//! # The rule
//! A thread *releases* before anything that could let another see its work: a call that may be untraced, a return, a
//! `monitorexit`, a write that may be volatile. There it hands over its buffer. One busy thread *may mark* instead
//! how far it has written. The next one that may mark revokes that, without waiting for an answer, so the former
//! stays in the list `marking` until it hands over by itself. Every hand-over holds one lock, and delivers the marked
//! words of all in that list, oldest first, ahead of the thread's own.
//!
//! # Why it is right
//! Let event `a` of thread A happen before event `b` of thread B. Then A released between the two. Either it handed `a`
//! over there, and we are done; or it marked `a`, is in the list, and that mark happens before B writes `b`.
//!
//! 1. If B hands over `b` itself, the mark happens before it is read, and so `a` goes first. The same holds for a
//!    thread that hands over for B after B's work, as at the end of a test or of B.
//! 2. If `b` is delivered as a marked word, B's mark was stored with release semantics and read with acquire. We read
//!    the marks newest first and deliver them oldest first, so if A is the older, we see its mark and `a` goes first.
//! 3. A cannot be the newer. It cleared B's `mayMark` before it wrote any word that it went on to mark, so that write
//!    happens before `b`. B reads the flag after it writes `b`, would have found it cleared, and would not have marked.
//!
//! What remains are the words of a thread that is still running when another hands over for all. No event depends on
//! them yet. Each reads as itself or as zero, and we stop at the first zero.
//!
//! The lock is native because a virtual thread that waits for a Java monitor is unmounted, which changes the program.

use crate::counters::{TableKey, ThreadCounters};
use crate::jvm::{Env, LARGEST_BUFFER_WORDS, Object, Probe, ProbeFields, ProbeObject, Reference};
use crate::pipe::Pipe;
use difa_trace::{Message, event};
use rustc_hash::{FxHashMap, FxHashSet};

const TURNS_BEFORE_MARKING: u32 = 256;
/// Each costs every hand-over a read, and one that is blocked for good never leaves the list.
const MOST_MARKING: usize = 64;

pub struct Threads {
    fields: ProbeFields,
    /// By number, from 1.
    all: FxHashMap<u32, Thread>,
    by_hash: FxHashMap<u32, Vec<u32>>,
    last_number: u32,
    count_at_next_sweep: usize,
    /// Those that have been allowed to mark since they last handed over, oldest first. Only the last can still be.
    marking: Vec<u32>,
    allowed_to_mark: u32,
    /// The thread that handed over last, and how often it has in a row.
    turns: (u32, u32),
    /// How many more words of the Java heap the buffers may grow by.
    spare_words: usize,
}

struct Thread {
    probe: Probe,
    hash: u32,
    counters: ThreadCounters,
    /// How many words of its buffer have been delivered.
    taken: usize,
    /// By how many words its buffer has grown.
    grown: usize,
    /// The operands at the end of what was delivered, whose path is still to come.
    pending_operands: Vec<u32>,
}

impl Threads {
    pub fn new(fields: ProbeFields, heap_bytes: u64) -> Self {
        Self {
            fields,
            all: FxHashMap::default(),
            by_hash: FxHashMap::default(),
            last_number: 0,
            count_at_next_sweep: 16,
            marking: Vec::new(),
            allowed_to_mark: 0,
            turns: (0, 0),
            spare_words: (heap_bytes / 32 / 4) as usize,
        }
    }

    pub fn probe_of(&self, env: Env, thread: &Reference<Object>, hash: u32) -> Option<&Probe> {
        let mut probes = self.by_hash.get(&hash)?.iter().map(|number| &self.all[number].probe);
        probes.find(|probe| probe.thread.refers_to(env, thread))
    }

    /// Gives the current thread its number.
    pub fn add(
        &mut self,
        env: Env,
        pipe: &Pipe,
        probe_and_thread: (&Reference<ProbeObject>, &Reference<Object>),
        hash: u32,
    ) -> Option<u32> {
        if self.all.len() >= self.count_at_next_sweep {
            self.drop_ended(env, pipe);
        }
        self.last_number += 1;
        let number = self.last_number;
        let probe = Probe::adopt(env, self.fields, probe_and_thread, number)?;
        self.all.insert(
            number,
            Thread {
                probe,
                hash,
                counters: ThreadCounters::default(),
                taken: 0,
                grown: 0,
                pending_operands: Vec::new(),
            },
        );
        self.by_hash.entry(hash).or_default().push(number);
        if self.marking.is_empty() {
            self.allow_marking(env, number);
        }
        Some(number)
    }

    /// For the current thread, which may not mark. Returns whether it may from now on.
    pub fn release(&mut self, env: Env, pipe: &Pipe, number: u32) -> bool {
        self.hand_over_own(env, pipe, number);
        self.turns = (number, if self.turns.0 == number { self.turns.1.saturating_add(1) } else { 0 });
        let takes_over = self.turns.1 >= TURNS_BEFORE_MARKING && self.marking.len() < MOST_MARKING;
        if takes_over {
            self.allow_marking(env, number);
        }
        takes_over
    }

    /// For the current thread, whose buffer is full. Buffers start small, as there may be very many threads.
    pub fn empty(&mut self, env: Env, pipe: &Pipe, number: u32) {
        self.hand_over_own(env, pipe, number);
        let thread = self.all.get_mut(&number).expect("the thread is running");
        let before = thread.probe.capacity;
        let may_grow = before < LARGEST_BUFFER_WORDS && 3 * before <= self.spare_words;
        thread.probe.empty(env, if may_grow { 4 * before } else { before });
        thread.taken = 0;
        thread.grown += thread.probe.capacity - before;
        self.spare_words -= thread.probe.capacity - before;
    }

    pub fn hand_over_all(&mut self, env: Env, pipe: &Pipe) {
        let mut numbers: Vec<_> = self.all.keys().copied().collect();
        numbers.sort_unstable();
        numbers.iter().for_each(|&number| self.hand_over(env, pipe, number));
        // A task goes to the test that made it, which only the other counts can tell.
        for are_tasks in [false, true] {
            for &number in &numbers {
                pipe.send_counts(self.counters(number).take(env, number, |table| (table > 0) == are_tasks));
            }
        }
    }

    pub fn counters(&mut self, number: u32) -> &mut ThreadCounters {
        &mut self.all.get_mut(&number).expect("the thread is known").counters
    }

    /// For a table of the current thread in which nothing counts any more.
    pub fn close_counters(&mut self, env: Env, pipe: &Pipe, number: u32, table: TableKey) {
        pipe.send_counts(self.counters(number).take(env, number, |key| key == table));
        self.counters(number).delete(env, |key| key == table);
    }

    /// After [`Self::hand_over_all`]: every number that a path which is still running may mean as an object's id.
    pub fn pending_ids(&self) -> FxHashSet<u32> {
        let operands = self.all.values().flat_map(|thread| &thread.pending_operands);
        operands.map(|word| word & !(event::OPERAND | event::FLAG)).collect()
    }

    fn allow_marking(&mut self, env: Env, number: u32) {
        if let Some(former) = self.all.get(&std::mem::replace(&mut self.allowed_to_mark, number)) {
            former.probe.set_may_mark(env, false);
        }
        self.all[&number].probe.set_may_mark(env, true);
        self.marking.push(number);
    }

    fn hand_over_own(&mut self, env: Env, pipe: &Pipe, number: u32) {
        self.hand_over(env, pipe, number);
        // It holds the lock, so it knows by now if it may no longer mark.
        if number != self.allowed_to_mark {
            self.marking.retain(|&marking| marking != number);
        }
    }

    fn hand_over(&mut self, env: Env, pipe: &Pipe, number: u32) {
        let thread = &self.all[&number];
        let position = thread.probe.position(env);
        if position > thread.taken {
            let mut marks = [0; MOST_MARKING];
            for (mark, marking) in marks.iter_mut().zip(&self.marking).rev() {
                *mark = self.all[marking].probe.released(env);
            }
            let marked = self.marking.iter().copied().zip(marks);
            for (number, end) in marked.chain([(number, position)]) {
                self.all.get_mut(&number).expect("it is listed").deliver(env, pipe, number, end);
            }
        }
    }

    fn drop_ended(&mut self, env: Env, pipe: &Pipe) {
        let ended = self.all.iter().filter(|(_, thread)| thread.probe.has_ended(env));
        let ended: Vec<_> = ended.map(|(&number, _)| number).collect();
        if ended.iter().any(|number| self.all[number].counters.is_in_use()) {
            self.hand_over_all(env, pipe);
        }
        for number in ended {
            self.counters(number).delete(env, |_| true);
            self.hand_over(env, pipe, number);
            self.marking.retain(|&marking| marking != number);
            let thread = self.all.remove(&number).expect("it was listed");
            let mut same_hash = self.by_hash.remove(&thread.hash).unwrap_or_default();
            same_hash.retain(|&other| other != number);
            self.by_hash.extend((!same_hash.is_empty()).then_some((thread.hash, same_hash)));
            self.spare_words += thread.grown;
            thread.probe.delete(env);
            pipe.send(Message::ThreadEnded { thread: number });
        }
        self.count_at_next_sweep = (2 * self.all.len()).max(16);
    }
}

impl Thread {
    fn deliver(&mut self, env: Env, pipe: &Pipe, number: u32, end: usize) {
        if end <= self.taken {
            return;
        }
        pipe.add_events(number, |words| {
            let start = words.len();
            self.probe.append_words(env, self.taken..end, words);
            if words[start..].contains(&0) {
                words.truncate(start + words[start..].iter().take_while(|&&word| word != 0).count());
            }
            let delivered = &words[start..];
            self.taken += delivered.len();
            let last_path = delivered.iter().rposition(|word| word & (event::OPERAND | event::VALUE) == 0);
            if last_path.is_some() {
                self.pending_operands.clear();
            }
            self.pending_operands.extend(&delivered[last_path.map_or(0, |at| at + 1)..]);
        });
    }
}
