//! The counts of one test that have left their instructions, by what they count.

use crate::counting::set_counts::SetCounts;
use crate::sets::history::{History, Origin};
use crate::sets::interned::Set;
use crate::sets::sources::{SourceSet, Sources};
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_NEW_DEPENDENCES: usize = 1 << 12;

#[derive(Default)]
pub struct Tables {
    pub call_pairs: FxHashMap<(u32, u32), u64>,
    /// Those that no path implies: to a handler, from a `ret`, or from counters.
    pub edges: FxHashMap<(u32, u32), u64>,
    /// From counters in the JVM: the entries of blocks, and the methods that those lie in.
    pub blocks: FxHashMap<u32, u64>,
    pub counted_methods: FxHashSet<u32>,
    pub def_uses: FxHashMap<(u32, u32), u64>,
    pub sources: Sources,
    /// Reads of places that remember sources, by the place's origin and the reader.
    pub chains: FxHashMap<(Origin, u32), u64>,
    /// By statement and [`SourceSet`].
    pub contexts: SetCounts,
    pub actions: SetCounts,
    pub writes: SetCounts,
    /// By statement, callee and flow.
    pub untraced_calls: FxHashMap<(u32, u32, Set), u64>,
    /// Those of them that got more before they ended: by statement, callee, the flow that was counted and the whole.
    pub(super) grown_calls: FxHashMap<(u32, u32, [Set; 2]), u64>,
    /// Those through references that may have led to traced code, by the reference's body.
    pub(super) doubtful_calls: FxHashMap<(u32, (u32, u32, Set)), u64>,
    /// The bodies of references that did.
    pub traced_references: FxHashSet<u32>,
    pub dependences: FxHashSet<(Origin, u32)>,
    /// Added in bulk, so that their look-ups overlap.
    new_dependences: Vec<(Origin, u32)>,
    /// The method, and the operand of an event of `values`.
    pub values: FxHashSet<(u32, u32)>,
}

impl Tables {
    pub fn depend(&mut self, from: Origin, to: u32) {
        let from = self.sources.plain(from);
        if from.statement().is_some_and(|from| from != to) {
            self.new_dependences.push((from, to));
            if self.new_dependences.len() >= MOST_NEW_DEPENDENCES {
                self.flush_dependences();
            }
        }
    }

    #[inline(never)]
    pub(super) fn flush_dependences(&mut self) {
        self.dependences.extend(self.new_dependences.drain(..));
    }

    /// Counts reads of a place that holds a value of this origin.
    #[inline]
    pub(super) fn count_reads(&mut self, origin: Origin, reader: u32, count: u64) {
        let Some(writer) = self.sources.writer(origin) else { return };
        *self.def_uses.entry((writer, reader)).or_default() += count;
        if self.sources.set_of(origin) != 0 {
            *self.chains.entry((origin, reader)).or_default() += count;
        }
    }

    pub fn count_context(&mut self, action: Option<u32>, set: SourceSet, count: u64) {
        if let Some(statement) = action.filter(|_| self.sources.statements(set).len() > 1) {
            self.contexts.add(statement, set, count);
        }
    }

    /// Counts an action at a statement and a write of a variable.
    #[inline]
    pub fn count(&mut self, action: Option<u32>, written: Option<u32>, history: History, count: u64) {
        let add = |table: &mut SetCounts, target: Option<u32>, set| {
            target.filter(|_| set != 0).into_iter().for_each(|target| table.add(target, set, count))
        };
        add(&mut self.actions, action, history.slice());
        add(&mut self.writes, written, history.flow());
    }

    /// Counts a call as an action. `untraced_callee` is given unless it was direct.
    pub(super) fn count_call(&mut self, statement: u32, untraced_callee: Option<u32>, history: History, count: u64) {
        self.count(Some(statement), None, history, count);
        if let Some(callee) = untraced_callee {
            *self.untraced_calls.entry((statement, callee, history.flow())).or_default() += count;
        }
    }

    pub fn recount_call(&mut self, statement: u32, callee: u32, flows: [Set; 2]) {
        *self.grown_calls.entry((statement, callee, flows)).or_default() += 1;
    }

    /// Counts a call through a method reference. `body` is given if the method may turn out to be traced.
    pub fn count_reference(&mut self, statement: u32, callee: u32, flow: Set, body: Option<u32>) {
        *match body {
            Some(body) => self.doubtful_calls.entry((body, (statement, callee, flow))).or_default(),
            None => self.untraced_calls.entry((statement, callee, flow)).or_default(),
        } += 1;
    }
}
