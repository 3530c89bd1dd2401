//! Runs a segment or an entry for the first time from its state and inputs, and notes what it did.

use crate::counting::tally::Tally;
use crate::counting::transition_table::Counted;
use crate::counting::transitions::{Ending, Transition, TransitionId, TransitionKey};
use crate::decode::path::{End, ObjectSource, Op, register};
use crate::decode::segments::{HotPath, Segment};
use crate::replay::execute::{Executor, close_decisions, element, push_decision};
use crate::replay::memo::is_of_untraced_call;
use crate::replay::running_test::Test;
use crate::replay::thread::{PendingCall, Thread};
use crate::sets::history::{Origin, Role, Value};
use crate::shadow::numbered::ValueNumber;
use az::StrictAs;

impl Executor<'_> {
    #[inline]
    pub(super) fn load_top_frame(&mut self) {
        self.test.states.load(self.thread, self.thread.frames.len() - 1);
    }

    /// Leaves the heap alone: the transition is yet to be applied.
    #[inline(never)]
    pub(super) fn learn_segment(
        &mut self,
        key: TransitionKey,
        read: &[ValueNumber],
        hot: &HotPath,
        (number, segment): (u32, &Segment),
    ) -> TransitionId {
        let path = &self.program.paths[hot.path as usize];
        self.thread.reserve_registers(self.top().first_register + path.registers);
        self.load_top_frame();
        let Thread { frames, registers, operands, decisions, .. } = &mut *self.thread;
        let Test { histories, heap, tally: Tally { transitions, tables, .. }, .. } = &mut *self.test;
        let frame = frames.last().expect("a frame is running");
        let registers = &mut registers[frame.first_register as usize..];
        let def_use = |value: Value, read: u32| {
            value.origin.is_written().then(|| Counted::Read { origin: value.origin, reader: path.reads[read as usize] })
        };
        // Without histories, this is all that the end of an untraced call does, so the transition can do it.
        if self.program.analyses.sources && path.resumes_after_call && is_of_untraced_call(key.returned) {
            registers[register::RESULT as usize] = registers[register::CALL as usize];
        }
        for &(number, local) in path.local_reads.iter().filter(|_| segment.is_first) {
            def_use(registers[local as usize], number).into_iter().for_each(|counted| transitions.note(counted));
        }
        let mut writes = Vec::new();
        for &op in &path.ops[segment.ops.start as usize..segment.ops.end as usize] {
            let mut counted = None;
            match op {
                Op::Join { join, inputs, to, origin } => {
                    let (join, inputs) = (&path.joins[join as usize], inputs.map(|input| registers[input as usize]));
                    let constant = histories.of(&join.statements, &join.variables);
                    let history = histories.join(inputs.map(|input| input.history), constant);
                    for (input, reader) in inputs.iter().zip(join.readers) {
                        reader.into_iter().for_each(|reader| tables.depend(input.origin, reader));
                    }
                    let (statement, written) = (join.action, join.written);
                    counted = statement.or(written).map(|_| Counted::Action { statement, written, history });
                    registers[to as usize] = Value { history, origin };
                }
                Op::Define { to, origin } => registers[to as usize].origin = origin,
                Op::Gather { gather, to } => {
                    let gather = &path.gathers[gather as usize];
                    let set = tables.sources.gather(gather.operands(registers));
                    registers[to as usize].origin = tables.sources.attach(gather.origin, set);
                    counted = gather.action.map(|statement| Counted::Context { statement, set });
                }
                Op::ReadLocal { read: number, from } => counted = def_use(registers[from as usize], number),
                Op::Move { from, to } => registers[to as usize] = registers[from as usize],
                Op::ReadField { read: number, holder, slot, to } => {
                    registers[to as usize] = match holder {
                        ObjectSource::Statics => heap.statics().get(slot),
                        _ => heap.object(frame.object(holder, operands)).cells.get(slot),
                    };
                    counted = def_use(registers[to as usize], number);
                }
                Op::ReadElement { read: number, operand, to } => {
                    let ([array, index], reader) = (element(frame, operand, operands), path.reads[number as usize]);
                    registers[to as usize] = heap.object(array).cells.get(index);
                    registers[to as usize + 1] =
                        heap.array_contents(array, histories, |from| tables.depend(from, reader));
                    counted = def_use(registers[to as usize], number);
                }
                Op::WriteField { from, .. } | Op::WriteElement { from, .. } => writes.push(registers[from as usize]),
                Op::Open { until, from } => {
                    push_decision(decisions, frame.first_decision, until, registers[from as usize]);
                    registers[register::CONTROL as usize] = registers[from as usize];
                }
                Op::Close { entered } => close_decisions(decisions, frame.first_decision, entered, registers),
                _ => {}
            }
            counted.into_iter().for_each(|counted| transitions.note(counted));
        }

        let mut transition = Transition {
            key,
            read_count: read.len().strict_as(),
            wait: self.program.memo_policy.runs_before_a_superblock,
            ..Transition::default()
        };
        let numbers = read.iter().copied().chain(writes.into_iter().map(|value| heap.numbers.cell(value).number));
        for (access, known) in transition.accesses.iter_mut().zip(segment.accesses.iter().copied().zip(numbers)) {
            *access = known;
        }
        transition.access_count = segment.accesses.len().strict_as();
        if segment.is_last {
            transitions.note(Counted::Path(hot.path));
        }
        (transition.ending, transition.subject) = match hot.end {
            _ if !segment.is_last => (Ending::Segment, number + 1),
            End::Call(call) => {
                (transition.detail, transition.kept_operands) = (call, path.kept_operands.strict_as());
                transition.is_delegation = path.delegates;
                (Ending::Call, hot.path)
            }
            End::Return { .. } => (Ending::Return, 0),
            _ => (Ending::Cut, 0),
        };
        transition.next = if transition.ending == Ending::Return {
            let has_result = segment.live_after.contains(&register::RESULT);
            heap.numbers.cell(if has_result { registers[register::RESULT as usize] } else { Value::default() }).number.0
        } else {
            let step = segment.is_last.then_some(path.last_step);
            self.test.states.of_top_frame(self.thread, step, segment.live_after.iter().copied())
        };
        self.test.tally.transitions.learn(transition, read)
    }

    /// For a call that goes straight to `callee`. Leaves the stack as it was.
    #[inline(never)]
    pub(super) fn learn_entry(&mut self, key: TransitionKey, pending: PendingCall, callee: u32) -> TransitionId {
        let (call, method, analyses) =
            (self.site(pending), &self.program.methods[callee as usize], self.program.analyses);
        self.load_top_frame();
        let (caller, history) = (self.top().method, self.register(register::CALL).history.slice_only());
        self.push_direct_callee(call, callee, 0);
        let control = [register::EMPTY, register::CONTROL, register::CONTEXT];
        let live =
            control.into_iter().filter(|_| analyses.histories()).chain(method.parameter_registers.iter().copied());
        let next = self.test.states.of_top_frame(self.thread, None, live);
        // A superclass's constructor would take the fields that wait for it.
        self.top_mut().first_field_before_super = self.thread.fields_before_super.len();
        self.thread.leave();

        let Tally { transitions, tables, .. } = &mut self.test.tally;
        tables.depend(Origin::new(call.statement, Role::Computed), method.entry_statement);
        transitions.note(Counted::Entry { caller, callee });
        if analyses.slices {
            transitions.note(Counted::Action { statement: Some(call.statement), written: None, history });
        }
        let (ending, detail) = (Ending::Entry, call.receiver_to_compare().to_bits());
        transitions.learn(
            Transition { key, next, ending, subject: callee, detail, wait: u32::MAX, ..Transition::default() },
            &[],
        )
    }
}
