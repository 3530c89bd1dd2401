//! What one test has counted so far.
//!
//! Most instructions do the same as last time, so each keeps its last inputs and the run of its path at which they
//! began. A count reaches the tables only when they change, or when the test ends.

use crate::counting::course::CourseLog;
use crate::counting::gathers::Gathers;
use crate::counting::joins::Joins;
use crate::counting::tables::Tables;
use crate::counting::transition_table::{Counted, TransitionTable};
use crate::decode::path::{Call, Path};
use crate::ids::Ids;
use crate::sets::history::{Histories, History, Origin};

#[derive(Clone, Copy)]
pub struct PathState {
    pub runs: u64,
    /// Further runs, which were replayed from memory.
    pub repeats: u64,
    /// What it may spend on being replayed from memory. It is not, while this is negative.
    pub credit: i64,
    pub is_hot: bool,
    pub first_join: u32,
    pub first_gather: u32,
    pub first_read: u32,
    pub first_call: u32,
}

const NEVER_RUN: PathState = PathState {
    runs: 0,
    repeats: 0,
    credit: -1,
    is_hot: false,
    first_join: 0,
    first_gather: 0,
    first_read: 0,
    first_call: 0,
};

#[derive(Clone, Copy, Default)]
pub struct ReadState {
    origin: Origin,
    since: u64,
}

impl ReadState {
    /// Notes who wrote what a path's read found in this run.
    #[inline(always)]
    pub fn count(&mut self, origin: Origin, path: &Path, read: u32, run: u64, tables: &mut Tables) {
        if self.origin != origin {
            tables.flush_read(self, path.reads[read as usize], run);
            (self.origin, self.since) = (origin, run);
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct CallState {
    pub history: History,
    pub is_untraced: bool,
    pub count: u64,
}

#[derive(Clone, Copy, Default)]
pub struct MethodState {
    pub entries: u64,
    /// The last caller and its statement, and the entries since they changed.
    caller: Option<(u32, Origin)>,
    run: u64,
}

#[derive(Default)]
pub struct Tally {
    /// By index in the program.
    pub methods: Vec<MethodState>,
    pub paths: Vec<PathState>,
    pub joins: Joins,
    pub gathers: Gathers,
    pub reads: Vec<ReadState>,
    pub calls: Vec<CallState>,
    pub transitions: TransitionTable,
    pub tables: Tables,
    pub course: CourseLog,
}

impl Tally {
    /// Counts a run of a path.
    #[inline(always)]
    pub fn run(&mut self, index: u32, path: &Path, histories: &mut Histories) -> PathState {
        match self.paths.get_mut(index as usize) {
            Some(state) if state.runs > 0 => {
                state.runs += 1;
                *state
            }
            _ => self.first_run(index, path, histories),
        }
    }

    #[cold]
    fn first_run(&mut self, index: u32, path: &Path, histories: &mut Histories) -> PathState {
        let (first_join, first_read, first_call) =
            (self.joins.add(&path.joins, histories), self.reads.next_id(), self.calls.next_id());
        self.reads.resize(self.reads.len() + path.reads.len(), ReadState::default());
        self.calls.resize(self.calls.len() + path.calls.len(), CallState::default());
        self.paths.resize(self.paths.len().max(index as usize + 1), NEVER_RUN);
        let first_gather = self.gathers.add(&path.gathers);
        self.paths[index as usize] =
            PathState { runs: 1, first_join, first_gather, first_read, first_call, ..NEVER_RUN };
        self.paths[index as usize]
    }

    /// Counts an entry. `caller` is the calling method and, if the call is its own, the calling statement.
    #[inline(always)]
    pub fn enter(&mut self, method: u32, entry_statement: u32, caller: Option<(u32, Origin)>) {
        if self.methods.len() <= method as usize {
            self.methods.resize(method as usize + 1, MethodState::default());
        }
        let state = &mut self.methods[method as usize];
        if state.caller != caller {
            self.tables.flush_entries(method, state);
            state.caller = caller;
            caller.into_iter().for_each(|(_, site)| self.tables.depend(site, entry_statement));
        }
        state.entries += 1;
        state.run += 1;
    }

    /// Counts the way into a block, from another or from the method's entry.
    pub fn pass(&mut self, method: u32, (from, to): (Option<u32>, u32), count: u64) {
        self.tables.counted_methods.insert(method);
        *self.tables.blocks.entry(to).or_default() += count;
        match from {
            Some(from) => *self.tables.edges.entry((from, to)).or_default() += count,
            None => {
                self.methods.resize(self.methods.len().max(method as usize + 1), MethodState::default());
                self.methods[method as usize].entries += count;
            }
        }
    }

    /// The paths that have run, each with how often.
    pub fn path_runs<'p>(&self, paths: &'p [Path]) -> impl Iterator<Item = (&'p Path, u64)> {
        paths
            .iter()
            .zip(&self.paths)
            .map(|(path, state)| (path, state.runs + state.repeats))
            .filter(|&(_, runs)| runs > 0)
    }

    pub fn has_entered(&self, method: u32) -> bool {
        self.methods.get(method as usize).is_some_and(|state| state.entries > 0)
    }

    /// Counts a call as an action. Returns whether its history differs from last time.
    #[inline]
    pub fn call(&mut self, state: u32, call: &Call, history: History, is_untraced: bool) -> bool {
        let state = &mut self.calls[state as usize];
        let has_changed = (state.history, state.is_untraced) != (history, is_untraced);
        if has_changed {
            self.tables.flush_call(state, call);
            (state.history, state.is_untraced) = (history, is_untraced);
        }
        state.count += 1;
        has_changed
    }

    pub fn flush_transitions(&mut self) {
        self.transitions.flush(&mut self.tables, |counted, runs| match counted {
            Counted::Entry { callee, .. } => self.methods[callee as usize].entries += runs,
            Counted::Path(path) => self.paths[path as usize].repeats += runs,
            _ => {}
        });
    }

    /// Moves every count into the tables, as the test ends.
    pub fn flush(&mut self, paths: &[Path]) {
        self.flush_transitions();
        (0..).zip(&mut self.methods).for_each(|(method, state)| self.tables.flush_entries(method, state));
        for (state, path) in self.paths.iter().zip(paths).filter(|(state, _)| state.runs > 0) {
            let tables = &mut self.tables;
            let (next_run, all_runs) = (state.runs + 1, state.runs + state.repeats);
            self.joins.flush_path(state.first_join, path.joins.len(), state.runs, tables);
            self.gathers.flush_path(state.first_gather, &path.gathers, tables);
            for (&reader, state) in path.reads.iter().zip(&self.reads[state.first_read as usize..]) {
                tables.flush_read(state, reader, next_run);
            }
            for (call, state) in path.calls.iter().zip(&mut self.calls[state.first_call as usize..]) {
                tables.flush_call(state, call);
            }
            path.edges.iter().for_each(|&edge| *tables.edges.entry(edge).or_default() += all_runs);
            path.def_uses.iter().for_each(|&pair| *tables.def_uses.entry(pair).or_default() += all_runs);
            tables.dependences.extend(&path.dependences);
        }
        let Tables { doubtful_calls, grown_calls, traced_references, untraced_calls, .. } = &mut self.tables;
        for ((statement, callee, [counted, whole]), count) in grown_calls.drain() {
            untraced_calls.entry((statement, callee, counted)).and_modify(|it| *it = it.saturating_sub(count));
            *untraced_calls.entry((statement, callee, whole)).or_default() += count;
        }
        untraced_calls.retain(|_, count| *count > 0);
        for ((_, call), count) in doubtful_calls.drain().filter(|((body, _), _)| !traced_references.contains(body)) {
            *untraced_calls.entry(call).or_default() += count;
        }
        self.joins = Joins::default();
        self.tables.flush_dependences();
        self.tables.actions.finish();
        self.tables.writes.finish();
        self.tables.contexts.finish();
    }

    pub fn bytes(&self) -> usize {
        let Tables { actions, writes, untraced_calls, def_uses, dependences, sources, chains, contexts, .. } =
            &self.tables;
        let of_sources = sources.bytes() + chains.capacity() * 17 + contexts.bytes() + self.gathers.bytes();
        let rows =
            of_sources + actions.bytes() + writes.bytes() + (untraced_calls.capacity() + def_uses.capacity()) * 17;
        rows + dependences.capacity() * 9 + self.joins.bytes() + self.reads.len() * 16 + size_of_val(&self.paths[..])
    }
}

impl Tables {
    fn flush_read(&mut self, state: &ReadState, reader: u32, next_run: u64) {
        self.count_reads(state.origin, reader, next_run - state.since);
    }

    fn flush_call(&mut self, state: &mut CallState, call: &Call) {
        let count = std::mem::take(&mut state.count);
        if count > 0 {
            self.count_call(call.statement, state.is_untraced.then_some(call.callee), state.history, count);
        }
    }

    fn flush_entries(&mut self, method: u32, state: &mut MethodState) {
        let run = std::mem::take(&mut state.run);
        if let Some((caller, _)) = state.caller.filter(|_| run > 0) {
            *self.call_pairs.entry((caller, method)).or_default() += run;
        }
    }
}
