//! What a test remembers of each join, so that it touches the sets and the tables only when the join's inputs change.

use crate::counting::set_counts::SetCounts;
use crate::counting::tables::Tables;
use crate::decode::path::{JOIN_INPUTS, Join};
use crate::ids::Ids;
use crate::prefetch;
use crate::sets::history::{Histories, History, Origin};
use crate::sets::interned::{Set, Sets};

pub type Inputs = [History; JOIN_INPUTS];

const NONE: u32 = u32::MAX;

/// All that a run with the same inputs reads.
#[derive(Clone, Copy)]
pub struct Joined {
    pub inputs: Inputs,
    pub output: History,
}

const NEVER_RUN: Joined = Joined { inputs: [History::new(Set::MAX, Set::MAX); JOIN_INPUTS], output: History::EMPTY };

/// What is needed only when the inputs change, in one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct JoinState {
    slice: SetState,
    flow: SetState,
    origins: [Origin; JOIN_INPUTS],
    readers: [u32; JOIN_INPUTS],
}

#[derive(Clone, Copy)]
struct SetState {
    /// The run from which this half of the output has held.
    since: u64,
    constant: Set,
    /// The statement or the variable that it counts for.
    target: u32,
}

impl SetState {
    #[inline(always)]
    fn count(&self, output: Set, next_run: u64, counts: &mut SetCounts) {
        if self.target != NONE && output != 0 {
            counts.add(self.target, output, next_run - self.since);
        }
    }

    #[inline(always)]
    fn update(&mut self, inputs: [Set; JOIN_INPUTS], old: Set, run: u64, sets: &mut Sets, to: &mut SetCounts) -> Set {
        let new = sets.join(inputs, self.constant);
        if new != old {
            self.count(old, run, to);
            self.since = run;
        }
        new
    }
}

#[derive(Default)]
pub struct Joins {
    pub last: Vec<Joined>,
    details: Vec<JoinState>,
}

/// A half of it is zero if that half of the inputs is the same.
#[inline(always)]
pub fn difference(a: &Inputs, b: &Inputs) -> History {
    History::from_bits(a.iter().zip(b).fold(0, |bits, (a, b)| bits | (a.bits() ^ b.bits())))
}

impl Joins {
    /// Returns the index of the first.
    pub fn add(&mut self, joins: &[Join], histories: &mut Histories) -> u32 {
        let first = self.last.next_id();
        self.last.resize(self.last.len() + joins.len(), NEVER_RUN);
        self.details.extend(joins.iter().map(|join| {
            let constant = histories.of(&join.statements, &join.variables);
            let half = |constant, target: Option<u32>| SetState { since: 0, constant, target: target.unwrap_or(NONE) };
            JoinState {
                slice: half(constant.slice(), join.action),
                flow: half(constant.flow(), join.written),
                origins: Default::default(),
                readers: join.readers.map(|reader| reader.unwrap_or(NONE)),
            }
        }));
        first
    }

    /// Takes new inputs from this run on.
    #[inline(never)]
    pub fn change(
        &mut self,
        index: usize,
        (inputs, origins): (Inputs, [Origin; JOIN_INPUTS]),
        run: u64,
        histories: &mut Histories,
        tables: &mut Tables,
    ) {
        prefetch::item(&self.details, index);
        histories.prefetch(&inputs);
        let (last, details) = (&mut self.last[index], &mut self.details[index]);
        let changed = difference(&inputs, &last.inputs);
        let (mut slice, mut flow) = (last.output.slice(), last.output.flow());
        if changed.slice() != 0 {
            let inputs = inputs.map(History::slice);
            slice = details.slice.update(inputs, slice, run, &mut histories.slices, &mut tables.actions);
            // Only here can a statement enter a slice, so these origins link each slice's statements to its end.
            for ((last, origin), reader) in details.origins.iter_mut().zip(origins).zip(details.readers) {
                if reader != NONE && std::mem::replace(last, origin) != origin {
                    tables.depend(origin, reader);
                }
            }
        }
        if changed.flow() != 0 {
            flow = details.flow.update(inputs.map(History::flow), flow, run, &mut histories.flows, &mut tables.writes);
        }
        *last = Joined { inputs, output: History::new(slice, flow) };
    }

    /// Counts the last results of a path's joins, which will not run again.
    pub fn flush_path(&self, first: u32, count: usize, runs: u64, tables: &mut Tables) {
        let joins = first as usize..first as usize + count;
        for (last, details) in self.last[joins.clone()].iter().zip(&self.details[joins]) {
            details.slice.count(last.output.slice(), runs + 1, &mut tables.actions);
            details.flow.count(last.output.flow(), runs + 1, &mut tables.writes);
        }
    }

    pub fn for_each_history(&self, visit: impl FnMut(History)) {
        let constants = self.details.iter().map(|details| History::new(details.slice.constant, details.flow.constant));
        self.last.iter().map(|last| last.output).chain(constants).for_each(visit);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.last[..]) + size_of_val(&self.details[..])
    }
}
