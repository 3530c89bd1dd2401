//! What one test has counted so far.
//!
//! Most instructions do the same as last time, so each keeps its last inputs and the run of its path at which they
//! began. A count reaches the tables only when they change, or when the test ends.

use crate::history::{Histories, History, Origin};
use crate::path::{Call, JOIN_INPUTS, Join, Path};
use crate::sets::Set;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Default)]
pub struct PathState {
    pub runs: u64,
    pub first_join: u32,
    pub first_read: u32,
    pub first_call: u32,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct JoinState {
    pub inputs: [History; JOIN_INPUTS],
    pub output: History,
    pub constant: History,
    /// The run from which `output` has held; 0 before the first.
    pub since: u64,
}

#[derive(Clone, Copy, Default)]
pub struct ReadState {
    pub origin: Origin,
    pub since: u64,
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
pub struct Tables {
    pub call_pairs: FxHashMap<(u32, u32), u64>,
    /// Those that no path implies: to a handler, or from a `ret`.
    pub edges: FxHashMap<(u32, u32), u64>,
    pub def_uses: FxHashMap<(u32, u32), u64>,
    pub actions: FxHashMap<(u32, Set), u64>,
    pub writes: FxHashMap<(u32, Set), u64>,
    /// By statement, callee and flow.
    pub untraced_calls: FxHashMap<(u32, u32, Set), u64>,
    pub dependences: FxHashSet<(Origin, u32)>,
}

#[derive(Default)]
pub struct Tally {
    /// By index in the program.
    pub methods: Vec<MethodState>,
    pub paths: Vec<PathState>,
    pub joins: Vec<JoinState>,
    /// Beside `joins`: where the inputs last came from.
    pub join_origins: Vec<[Origin; JOIN_INPUTS]>,
    pub reads: Vec<ReadState>,
    pub calls: Vec<CallState>,
    pub tables: Tables,
}

impl Tally {
    /// Counts a run of a path.
    #[inline]
    pub fn run(&mut self, index: u32, path: &Path) -> PathState {
        match self.paths.get_mut(index as usize) {
            Some(state) if state.runs > 0 => {
                state.runs += 1;
                *state
            }
            _ => self.first_run(index, path),
        }
    }

    #[cold]
    fn first_run(&mut self, index: u32, path: &Path) -> PathState {
        let [first_join, first_read, first_call] =
            [self.joins.len(), self.reads.len(), self.calls.len()].map(|at| at as u32);
        let never = History { slice: Set::MAX, flow: Set::MAX };
        let unprimed =
            JoinState { inputs: [never; JOIN_INPUTS], output: History::EMPTY, constant: History::EMPTY, since: 0 };
        self.joins.resize(self.joins.len() + path.joins.len(), unprimed);
        self.join_origins.resize(self.joins.len(), Default::default());
        self.reads.resize(self.reads.len() + path.reads.len(), ReadState::default());
        self.calls.resize(self.calls.len() + path.calls.len(), CallState::default());
        self.paths.resize(self.paths.len().max(index as usize + 1), PathState::default());
        self.paths[index as usize] = PathState { runs: 1, first_join, first_read, first_call };
        self.paths[index as usize]
    }

    /// Counts an entry. `caller` is the calling method and, if the call is its own, the calling statement.
    #[inline]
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

    /// Moves every count into the tables, as the test ends.
    pub fn flush(&mut self, paths: &[Path]) {
        (0..).zip(&mut self.methods).for_each(|(method, state)| self.tables.flush_entries(method, state));
        for (state, path) in self.paths.iter().zip(paths).filter(|(state, _)| state.runs > 0) {
            let tables = &mut self.tables;
            let next_run = state.runs + 1;
            for (join, state) in path.joins.iter().zip(&self.joins[state.first_join as usize..]) {
                tables.flush_join(state, join, next_run);
            }
            for (&reader, state) in path.reads.iter().zip(&self.reads[state.first_read as usize..]) {
                tables.flush_read(state, reader, next_run);
            }
            for (call, state) in path.calls.iter().zip(&mut self.calls[state.first_call as usize..]) {
                tables.flush_call(state, call);
            }
            path.edges.iter().for_each(|&edge| *tables.edges.entry(edge).or_default() += state.runs);
            path.def_uses.iter().for_each(|&pair| *tables.def_uses.entry(pair).or_default() += state.runs);
            tables.dependences.extend(&path.dependences);
        }
    }

    pub fn bytes(&self) -> usize {
        let Tables { actions, writes, untraced_calls, def_uses, dependences, .. } = &self.tables;
        let rows = actions.capacity() + writes.capacity() + untraced_calls.capacity() + def_uses.capacity();
        rows * 17 + dependences.capacity() * 9 + self.joins.len() * 80 + self.reads.len() * 16 + self.paths.len() * 24
    }
}

impl JoinState {
    /// Takes new inputs from this run on.
    #[inline]
    pub fn recompute(
        &mut self,
        inputs: [History; JOIN_INPUTS],
        join: &Join,
        run: u64,
        histories: &mut Histories,
        tables: &mut Tables,
    ) {
        if self.since == 0 {
            self.constant = histories.of(&join.statements, &join.variables);
        }
        // The newest set is likely to hold the others, which spares making unions that nothing else needs.
        let union = |sets: &mut crate::sets::Sets, [a, b, c, d]: [Set; JOIN_INPUTS], constant| {
            let (a, b, c, d) = (a.max(b), a.min(b), c.max(d), c.min(d));
            let (a, c, b, d) = (a.max(c), a.min(c), b.max(d), b.min(d));
            [b.max(c), b.min(c), d, constant].into_iter().fold(a, |union, set| sets.union(union, set))
        };
        let mut output = self.output;
        let (slices, flows) = (inputs.map(|input| input.slice), inputs.map(|input| input.flow));
        if slices != self.inputs.map(|input| input.slice) {
            output.slice = union(&mut histories.slices, slices, self.constant.slice);
        }
        if flows != self.inputs.map(|input| input.flow) {
            output.flow = union(&mut histories.flows, flows, self.constant.flow);
        }
        self.inputs = inputs;
        if output != self.output || self.since == 0 {
            tables.flush_join(self, join, run);
            (self.output, self.since) = (output, run);
        }
    }
}

impl Tables {
    pub fn depend(&mut self, from: Origin, to: u32) {
        if from.statement().is_some_and(|from| from != to) {
            self.dependences.insert((from, to));
        }
    }

    #[inline]
    fn flush_join(&mut self, state: &JoinState, join: &Join, next_run: u64) {
        let count = next_run - state.since;
        if let Some(statement) = join.action.filter(|_| state.output.slice != 0) {
            *self.actions.entry((statement, state.output.slice)).or_default() += count;
        }
        if let Some(variable) = join.written.filter(|_| state.output.flow != 0) {
            *self.writes.entry((variable, state.output.flow)).or_default() += count;
        }
    }

    pub fn flush_read(&mut self, state: &ReadState, reader: u32, next_run: u64) {
        if let Some(writer) = state.origin.writer() {
            *self.def_uses.entry((writer, reader)).or_default() += next_run - state.since;
        }
    }

    fn flush_call(&mut self, state: &mut CallState, call: &Call) {
        let count = std::mem::take(&mut state.count);
        if count > 0 && state.history.slice != 0 {
            *self.actions.entry((call.statement, state.history.slice)).or_default() += count;
        }
        if count > 0 && state.is_untraced {
            *self.untraced_calls.entry((call.statement, call.callee, state.history.flow)).or_default() += count;
        }
    }

    fn flush_entries(&mut self, method: u32, state: &mut MethodState) {
        let run = std::mem::take(&mut state.run);
        if let Some((caller, _)) = state.caller.filter(|_| run > 0) {
            *self.call_pairs.entry((caller, method)).or_default() += run;
        }
    }
}
