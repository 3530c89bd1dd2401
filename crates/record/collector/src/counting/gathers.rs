//! What a test remembers of each gather, so that it looks up sources only when the gather's inputs change.

use crate::counting::tables::Tables;
use crate::decode::path::Gather;
use crate::ids::Ids;
use crate::sets::history::{Origin, Value};
use crate::sets::sources::SourceSet;

#[derive(Clone, Copy)]
struct GatherState {
    first_input: u32,
    output: Origin,
    set: SourceSet,
    /// Since the set changed.
    runs: u64,
}

#[derive(Default)]
pub struct Gathers {
    states: Vec<GatherState>,
    inputs: Vec<Origin>,
}

impl Gathers {
    /// Returns the index of the first. Each starts as if it had last found no sources.
    pub fn add(&mut self, gathers: &[Gather]) -> u32 {
        let first = self.states.next_id();
        for gather in gathers {
            self.states.push(GatherState {
                first_input: self.inputs.next_id(),
                output: gather.origin,
                set: 0,
                runs: 0,
            });
            self.inputs.resize(self.inputs.len() + gather.inputs.len(), Origin::default());
        }
        first
    }

    /// Gives the gather's origin with the sources that it finds in `registers`.
    #[inline(never)]
    pub fn run(&mut self, index: u32, gather: &Gather, registers: &[Value], tables: &mut Tables) -> Origin {
        let state = &mut self.states[index as usize];
        let inputs = &mut self.inputs[state.first_input as usize..][..gather.inputs.len()];
        let mut has_changed = false;
        for (last, &(register, _)) in inputs.iter_mut().zip(&gather.inputs) {
            let origin = registers[register as usize].origin;
            has_changed |= std::mem::replace(last, origin) != origin;
        }
        if has_changed {
            let set = tables.sources.gather(gather.operands(registers));
            if set != state.set {
                tables.count_context(gather.action, state.set, state.runs);
                (state.output, state.set, state.runs) = (tables.sources.attach(gather.origin, set), set, 0);
            }
        }
        state.runs += 1;
        state.output
    }

    /// Counts the last results of a path's gathers, which will not run again.
    pub fn flush_path(&self, first: u32, gathers: &[Gather], tables: &mut Tables) {
        for (gather, state) in gathers.iter().zip(&self.states[first as usize..]) {
            tables.count_context(gather.action, state.set, state.runs);
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.states[..]) + size_of_val(&self.inputs[..])
    }
}
