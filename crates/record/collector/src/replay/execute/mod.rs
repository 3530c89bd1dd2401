//! Runs a compiled path on the top frame.

mod calls;
mod effects;
mod functions;

use crate::counting::joins::difference;
use crate::counting::tally::{PathState, Tally};
use crate::decode::path::{ObjectSource, Op, Path, register};
use crate::decode::post_dominators::DominatorRange;
use crate::decode::program::Program;
use crate::replay::running_test::Test;
use crate::replay::thread::{CALL_OUTSIDE_TEST, CallStage, Decisions, Frame, PendingCall, Thread};
use crate::sets::history::{History, Origin, Value};
use crate::shadow::heap::Heap;
use difa_trace::event;

pub struct Executor<'r> {
    pub program: &'r Program,
    pub thread: &'r mut Thread,
    pub test: &'r mut Test,
    /// How often the events have passed from one thread to another.
    pub switches: u32,
}

impl Executor<'_> {
    #[inline]
    pub fn top(&self) -> &Frame {
        self.thread.frames.last().expect("a frame is running")
    }

    #[inline]
    pub fn top_mut(&mut self) -> &mut Frame {
        self.thread.frames.last_mut().expect("a frame is running")
    }

    /// A register of the top frame.
    #[inline]
    pub fn register(&mut self, register: u32) -> &mut Value {
        let index = self.top().first_register + register;
        &mut self.thread.registers[index as usize]
    }

    #[inline]
    pub fn execute(&mut self, index: u32) {
        let path = &self.program.paths[index as usize];
        let state = self.test.tally.run(index, path, &mut self.test.histories);
        self.test.tally.course.run(index);
        self.thread.reserve_registers(self.top().first_register + path.registers);
        // Most paths begin where a direct call has returned, and then there is nothing to finish.
        let is_finished =
            path.resumes_after_call && self.top().call.is_some_and(|call| call.stage == CallStage::Direct);
        self.count_local_reads(path, state);
        let mut ops = &path.ops[usize::from(is_finished)..];
        while let Some((&op, rest)) = self.execute_plain(path, state, ops).split_first() {
            ops = rest;
            match op {
                Op::BeginCall { call } => {
                    self.top_mut().call =
                        Some(PendingCall { path: index, call, stage: CallStage::Made, ..CALL_OUTSIDE_TEST });
                }
                Op::FinishCall { result, binds_this } => self.finish_call(result, binds_this),
                Op::ReturnObject { object, is_future } => self.return_object(self.object(object), is_future),
                Op::TakeBackWrite { statement, variable } => {
                    let Value { history, origin } = *self.register(register::RESULT);
                    let (tables, minus_one) = (&mut self.test.tally.tables, 1u64.wrapping_neg());
                    tables.count(Some(statement), Some(variable), history, minus_one);
                    tables.count_context(Some(statement), tables.sources.set_of(origin), minus_one);
                }
                Op::WriteStaticEarly { slot, from } => {
                    let (value, frame) = (*self.register(from), self.thread.frames.len());
                    self.thread.early_writes.retain(|write| write.0 < frame);
                    self.thread.early_writes.push((frame, slot, Some(self.test.heap.statics().get(slot))));
                    self.test.heap.write_static(slot, value);
                }
                Op::RewriteStaticIfUndone { slot, from } => {
                    let (value, frame) = (*self.register(from), self.thread.frames.len());
                    self.thread.early_writes.retain(|write| write.0 <= frame);
                    if self.thread.early_writes.pop_if(|write| write.0 == frame).is_some_and(|write| write.2.is_none())
                    {
                        self.test.heap.write_static(slot, value);
                    }
                }
                _ => unreachable!("the other operations are plain"),
            }
        }
    }

    #[inline(always)]
    fn count_local_reads(&mut self, path: &Path, state: PathState) {
        let registers = &self.thread.registers[self.top().first_register as usize..];
        let Tally { reads, tables, .. } = &mut self.test.tally;
        for &(read, local) in &path.local_reads {
            reads[(state.first_read + read) as usize].count(
                registers[local as usize].origin,
                path,
                read,
                state.runs,
                tables,
            );
        }
    }

    /// The hot loop: runs operations up to the first that changes the frame, and returns those that are left.
    #[inline(always)]
    fn execute_plain<'o>(&mut self, path: &Path, state: PathState, ops: &'o [Op]) -> &'o [Op] {
        let Thread { frames, registers, operands, decisions, fields_before_super, .. } = &mut *self.thread;
        let Test { histories, heap, tally, .. } = &mut *self.test;
        let frame = frames.last().expect("a frame is running");
        let registers = &mut registers[frame.first_register as usize..];
        let Tally { joins, gathers, reads, tables, .. } = tally;
        let reads = &mut reads[state.first_read as usize..];
        for (position, op) in ops.iter().enumerate() {
            match *op {
                Op::Join { join, ref inputs, to, origin } => {
                    let index = (state.first_join + join) as usize;
                    let input = |at: usize| &registers[inputs[at] as usize];
                    let values = [input(0).history, input(1).history, input(2).history, input(3).history];
                    if difference(&values, &joins.last[index].inputs) != History::EMPTY {
                        let origins = [input(0).origin, input(1).origin, input(2).origin, input(3).origin];
                        joins.change(index, (values, origins), state.runs, histories, tables);
                    }
                    registers[to as usize] = Value { history: joins.last[index].output, origin };
                }
                Op::Define { to, origin } => registers[to as usize].origin = origin,
                Op::Gather { gather, to } => {
                    let (index, gather) = (state.first_gather + gather, &path.gathers[gather as usize]);
                    registers[to as usize].origin = gathers.run(index, gather, registers, tables);
                }
                Op::Move { from, to } => registers[to as usize] = registers[from as usize],
                Op::ReadLocal { read, from } => {
                    reads[read as usize].count(registers[from as usize].origin, path, read, state.runs, tables);
                }
                Op::ReadField { read, holder, slot, to } => {
                    let cells = match holder {
                        ObjectSource::Statics => heap.statics(),
                        _ => &heap.object(frame.object(holder, operands)).cells,
                    };
                    let value = cells.get(slot);
                    reads[read as usize].count(value.origin, path, read, state.runs, tables);
                    registers[to as usize] = value;
                }
                Op::ReadElement { read, operand, to } => {
                    let [array, index] = element(frame, operand, operands);
                    let value = heap.object(array).cells.get(index);
                    reads[read as usize].count(value.origin, path, read, state.runs, tables);
                    registers[to as usize] = value;
                    let depend = |origin| tables.depend(origin, path.reads[read as usize]);
                    registers[to as usize + 1] = heap.array_contents(array, histories, depend);
                }
                Op::WriteField { holder, slot, from } => match (holder, registers[from as usize]) {
                    (ObjectSource::Statics, value) => heap.write_static(slot, value),
                    (ObjectSource::UninitializedThis, value) => fields_before_super.push((slot, value)),
                    (_, value) => heap.write(frame.object(holder, operands), slot, value),
                },
                Op::WriteElement { operand, from } => {
                    let [array, index] = element(frame, operand, operands);
                    heap.write_element(array, index, registers[from as usize].into(), histories);
                }
                Op::Open { until, from } => {
                    let decision = registers[from as usize];
                    push_decision(decisions, frame.first_decision, until, decision);
                    registers[register::CONTROL as usize] = decision;
                }
                Op::Close { entered } => close_decisions(decisions, frame.first_decision, entered, registers),
                _ => return &ops[position..],
            }
        }
        &[]
    }

    #[inline]
    pub fn open_decision(&mut self, until: DominatorRange, decision: Value) {
        let first = self.top().first_decision;
        push_decision(&mut self.thread.decisions, first, until, decision);
        *self.register(register::CONTROL) = decision;
    }

    /// A static initialiser is starting, and must not see a write that waits for it.
    pub fn undo_early_write(&mut self) {
        let frame = self.thread.frames.len();
        if let Some((_, slot, old)) = self.thread.early_writes.last_mut().filter(|write| write.0 == frame) {
            old.take().into_iter().for_each(|old| self.test.heap.write_static(*slot, old));
        }
    }

    /// Runs a path that counts for no test: what it writes has no history.
    pub fn execute_uncounted(&mut self, index: u32) {
        let Thread { frames, operands, .. } = &mut *self.thread;
        let (frame, heap) = (frames.last_mut().expect("a frame is running"), &mut self.test.heap);
        let erase = |heap: &mut Heap, object, slot| {
            if heap.object(object).cells.get(slot).origin != Origin::default() {
                heap.write(object, slot, Value::default());
            }
        };
        for op in &self.program.paths[index as usize].ops {
            match *op {
                Op::WriteField { holder: ObjectSource::Statics, slot, .. } | Op::WriteStaticEarly { slot, .. } => {
                    heap.write_static(slot, Value::default());
                }
                Op::WriteField { holder, slot, .. } => erase(heap, frame.object(holder, operands), slot),
                Op::WriteElement { operand, .. } => {
                    let [array, index] = element(frame, operand, operands);
                    erase(heap, array, index);
                }
                Op::FinishCall { result, binds_this: true } => frame.this = frame.object(result, operands),
                _ => {}
            }
        }
    }
}

#[inline(always)]
pub fn close_decisions(decisions: &mut Decisions, first: usize, entered: DominatorRange, registers: &mut [Value]) {
    while decisions.len() > first && decisions.pop_if(|(until, _)| entered.closes(*until)).is_some() {
        let outer = decisions[first..].last().map(|&(_, decision)| decision);
        registers[register::CONTROL as usize] = outer.unwrap_or(registers[register::CONTEXT as usize]);
    }
}

#[inline(always)]
pub fn push_decision(decisions: &mut Decisions, first: usize, until: DominatorRange, decision: Value) {
    while decisions.len() > first && decisions.pop_if(|(outer, _)| until.outlasts(*outer)).is_some() {}
    decisions.push((until, decision));
}

/// An array and an index.
#[inline]
pub fn element(frame: &Frame, operand: u32, operands: &[u32]) -> [u32; 2] {
    let at = frame.first_operand + operand as usize;
    [operands[at], operands[at + 1] & !event::OPERAND]
}
