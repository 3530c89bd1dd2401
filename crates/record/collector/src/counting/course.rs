//! A running test's [`Course`], in the JVM's own numbers.

use crate::decode::path::Path;
use crate::sets::history::Value;
use crate::sets::interned::Set;
use difa_model::{Course, Handover, HandoverKind, Span};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct CourseLog {
    clock: u64,
    /// When hot paths were last replayed from memory, which does not say which they were.
    remembered_at: u64,
    /// By path: when it first and last ran, or zeros.
    times: Vec<[u64; 2]>,
    /// The last time, by kind, place, source and slice.
    handovers: FxHashMap<(HandoverKind, u32, u32, Set), u64>,
}

impl CourseLog {
    #[inline(always)]
    pub fn run(&mut self, path: u32) {
        self.clock += 1;
        match self.times.get_mut(path as usize) {
            Some([first, last]) if *first > 0 => *last = self.clock,
            _ => self.first_run(path as usize),
        }
    }

    #[inline(always)]
    pub fn run_from_memory(&mut self) {
        self.clock += 1;
        self.remembered_at = self.clock;
    }

    #[cold]
    fn first_run(&mut self, path: usize) {
        self.times.resize(self.times.len().max(path + 1), [0; 2]);
        self.times[path] = [self.clock; 2];
    }

    /// Without `at`, the value leaves where it came from.
    pub fn hand_over(&mut self, kind: HandoverKind, at: Option<u32>, value: Value) {
        if let Some(from) = value.origin.statement().filter(|_| value.history.slice() != 0) {
            self.handovers.insert((kind, at.unwrap_or(from), from, value.history.slice()), self.clock);
        }
    }

    pub fn bytes(&self) -> usize {
        self.times.len() * 16 + self.handovers.capacity() * 25
    }

    /// A path that was replayed from memory is taken to have run for as long as any was.
    pub fn finish(&self, paths: &[Path], was_remembered: impl Fn(usize) -> bool) -> Course {
        let mut spans = FxHashMap::<u32, Span>::default();
        for (index, &[first, last]) in self.times.iter().enumerate().filter(|(_, times)| times[0] > 0) {
            let (path, last) = (&paths[index], if was_remembered(index) { last.max(self.remembered_at) } else { last });
            let computed = path.joins.iter().flat_map(|join| join.statements.iter().copied());
            for statement in computed.chain(path.calls.iter().map(|call| call.statement)) {
                let span = spans.entry(statement).or_insert(Span { statement, first, last });
                (span.first, span.last) = (span.first.min(first), span.last.max(last));
            }
        }
        let handovers =
            self.handovers.iter().map(|(&(kind, at, from, slice), &time)| Handover { time, kind, at, from, slice });
        Course { handovers: handovers.collect(), spans: spans.into_values().collect() }
    }
}

pub fn statements_of(course: &Course) -> impl Iterator<Item = u32> {
    let ends = course.handovers.iter().flat_map(|handover| [handover.at, handover.from]);
    ends.chain(course.spans.iter().map(|span| span.statement))
}

/// Puts it in a profile's numbers and order.
pub fn renumber(mut course: Course, statement: impl Fn(u32) -> u32, stored_sets: &[u32]) -> Course {
    for Handover { at, from, slice, .. } in &mut course.handovers {
        (*at, *from, *slice) = (statement(*at), statement(*from), stored_sets[*slice as usize]);
    }
    course.spans.iter_mut().for_each(|span| span.statement = statement(span.statement));
    course.handovers.sort_unstable();
    course.spans.sort_unstable_by_key(|span| span.statement);
    course
}
