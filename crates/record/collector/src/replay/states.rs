//! Numbers the states of frames: their live registers and their open decisions.

use crate::decode::path::{Register, register};
use crate::decode::post_dominators::DominatorRange;
use crate::ids::Ids;
use crate::replay::thread::{Entered, Thread};
use crate::sets::history::Value;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// 0 is none.
pub type State = u32;

/// A method, the step at which it is cut, and whether it returns to a direct caller.
type Site = (u32, Option<u32>, bool);

type Parts<'s> = (Site, &'s [(Register, Value)], &'s [(DominatorRange, Value)]);

#[derive(Default)]
pub struct States {
    registers: Vec<(Register, Value)>,
    decisions: Vec<(DominatorRange, Value)>,
    /// By state: where its registers and its decisions end.
    ends: Vec<[u32; 2]>,
    /// By state.
    sites: Vec<Site>,
    calls: Vec<Value>,
    /// Each state's hash and index.
    table: HashTable<(u64, u32)>,
}

impl States {
    /// The state of the thread's top frame, of which only the `live` registers matter.
    pub fn of_top_frame(
        &mut self,
        thread: &Thread,
        step: Option<u32>,
        live: impl IntoIterator<Item = Register>,
    ) -> State {
        let frame = thread.frames.last().expect("a frame is running");
        let start = self.ends.last().copied().unwrap_or_default();
        let registers = &thread.registers[frame.first_register as usize..];
        self.registers.extend(live.into_iter().map(|register| (register, registers[register as usize])));
        self.decisions.extend(&thread.decisions[frame.first_decision..]);
        let new = self.ends.push_with_id([self.registers.next_id(), self.decisions.next_id()]);
        self.sites.push((frame.method, step, frame.entered == Entered::Directly));

        let (parts, hash) = (self.parts(new), FxBuildHasher.hash_one(self.parts(new)));
        let known = self.table.find(hash, |&(known, index)| known == hash && self.parts(index) == parts);
        let Some(&(_, index)) = known else {
            self.table.insert_unique(hash, (hash, new), |&(hash, _)| hash);
            self.calls.push(registers[register::CALL as usize]);
            return 1 + new;
        };
        self.ends.pop();
        self.sites.pop();
        self.registers.truncate(start[0] as usize);
        self.decisions.truncate(start[1] as usize);
        1 + index
    }

    #[inline]
    fn parts(&self, index: u32) -> Parts<'_> {
        let start = index.checked_sub(1).map_or([0; 2], |previous| self.ends[previous as usize]);
        let [registers, decisions] = [0, 1].map(|part| start[part] as usize..self.ends[index as usize][part] as usize);
        (self.sites[index as usize], &self.registers[registers], &self.decisions[decisions])
    }

    /// For a state in which a call is being made.
    #[inline]
    pub fn value_of_call(&self, state: State) -> Value {
        self.calls[state as usize - 1]
    }

    /// Gives a frame the registers and decisions of its state. The frames above it lose their decisions.
    #[inline]
    pub fn load(&self, thread: &mut Thread, frame: usize) {
        let (first_register, first_decision) =
            (thread.frames[frame].first_register, thread.frames[frame].first_decision);
        let (_, registers, decisions) = self.parts(thread.frames[frame].state - 1);
        thread.reserve_registers(first_register + registers.last().map_or(0, |&(highest, _)| highest + 1));
        let own = &mut thread.registers[first_register as usize..];
        registers.iter().for_each(|&(register, value)| own[register as usize] = value);
        thread.decisions.truncate(first_decision);
        thread.decisions.extend_from_slice(decisions);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.registers[..]) + size_of_val(&self.decisions[..]) + self.ends.len() * 64
    }
}
