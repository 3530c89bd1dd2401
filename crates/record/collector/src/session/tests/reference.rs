//! A plain reading of docs/profiles.md: it works out the history of every executed instruction, one by one.

use super::control_flow::ControlFlow;
use super::execution::{Activation, Executed, Object};
use super::program::{FIELDS, Program};
use super::rows::{Counts, History, Name, Rows};
use difa_model::ProfileType::{Bb, Bbe, Mc, Mcp};
use difa_trace::{CallSite, Model, Operation, Source};
use rustc_hash::FxHashMap;

/// What a place holds.
#[derive(Clone, Copy, Default)]
struct Stored {
    history: History,
    writer: Option<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Member {
    Field(Name),
    Element(u32),
}

/// Object 0 has the static fields.
#[derive(Default)]
struct ObjectState {
    members: FxHashMap<Member, Stored>,
    contents: History,
    ever_stored: History,
}

struct Decision {
    history: History,
    /// Where it was made, or where the exception surfaced.
    block: u32,
    handler: Option<u32>,
}

struct Frame {
    method: usize,
    locals: Vec<Stored>,
    /// Both slots of a `long` have its history.
    stack: Vec<History>,
    context: History,
    decisions: Vec<Decision>,
}

impl Frame {
    fn control(&self) -> History {
        self.decisions.last().map_or(self.context, |decision| decision.history.without_sources())
    }

    fn pop(&mut self, slots: u8) -> History {
        self.stack.drain(self.stack.len() - usize::from(slots)..).fold(History::default(), |all, slot| all | slot)
    }

    fn push(&mut self, history: History, slots: u8) {
        self.stack.resize(self.stack.len() + usize::from(slots), history);
    }
}

struct Reference<'r> {
    program: &'r Program,
    flows: &'r [ControlFlow],
    is_shared: bool,
    objects: FxHashMap<Object, ObjectState>,
    counts: Counts,
}

/// The rows of each test. `is_shared` if they share a JVM.
pub fn profiles<'t>(program: &Program, tests: impl Iterator<Item = &'t [Activation]>, is_shared: bool) -> Vec<Rows> {
    let flows: Vec<_> = program.methods.iter().map(ControlFlow::of).collect();
    let profile = |activations: &[Activation]| {
        let (objects, counts) = Default::default();
        let mut reference = Reference { program, flows: &flows, is_shared, objects, counts };
        activations.iter().for_each(|activation| reference.run_without_caller(activation));
        reference.counts.into_rows(program)
    };
    tests.map(profile).collect()
}

fn field_name(field: u32) -> Name {
    Name::Field(FIELDS[field as usize].declared_in, FIELDS[field as usize].name)
}

/// The place on the heap that an instruction reads or writes.
fn heap_place(operation: &Operation, executed: &Executed) -> (Object, Member) {
    match *operation {
        Operation::GetField { field, object, .. } | Operation::PutField { field, object, .. } => {
            (if object == Source::None { 0 } else { executed.operands[0] }, Member::Field(field_name(field)))
        }
        _ => (executed.operands[0], Member::Element(executed.operands[1])),
    }
}

impl Reference<'_> {
    fn object(&mut self, object: Object) -> &mut ObjectState {
        self.objects.entry(object).or_default()
    }

    fn run_without_caller(&mut self, activation: &Activation) {
        self.run(activation, None, |_| History::default(), History::default());
    }

    /// Gives the history of what it returns or throws, as do the functions for its steps.
    fn run(
        &mut self,
        activation: &Activation,
        caller: Option<usize>,
        parameter: impl Fn(usize) -> History,
        context: History,
    ) -> History {
        let (index, method) = (activation.method, &self.program.methods[activation.method]);
        self.counts.add(Mc, Name::Nothing, Name::Method(index));
        caller.into_iter().for_each(|caller| self.counts.add(Mcp, Name::Method(caller), Name::Method(index)));
        let locals = vec![Stored::default(); method.max_locals.into()];
        let context = context.slice_only();
        let mut frame = Frame { method: index, locals, stack: Vec::new(), context, decisions: Vec::new() };
        for (position, declared) in method.parameters.iter().enumerate() {
            let history = parameter(position);
            frame.locals[usize::from(declared.slot)] = Stored { history, writer: Some(Name::Entry(index)) };
            declared.variable.into_iter().for_each(|name| self.counts.add_write(Name::Local(index, name), history));
        }
        let (mut last_block, mut has_thrown, mut given) = (None, false, History::default());
        for executed in &activation.steps {
            let block = self.flows[index].block_of(executed.step);
            if block == executed.step {
                self.enter_block(&mut frame, last_block, block);
            }
            if let Some(surfaced) = last_block.filter(|_| has_thrown) {
                let history = given.without_sources() | frame.control();
                frame.stack = vec![history];
                frame.decisions.push(Decision { history, block: surfaced, handler: Some(block) });
            }
            self.before(executed);
            (last_block, has_thrown, given) = (Some(block), executed.fails, self.step(&mut frame, executed));
        }
        given
    }

    fn enter_block(&mut self, frame: &mut Frame, from: Option<u32>, block: u32) {
        let (flow, name) = (&self.flows[frame.method], |block| Name::Block(frame.method, block));
        self.counts.add(Bb, Name::Nothing, name(block));
        from.into_iter().for_each(|from| self.counts.add(Bbe, name(from), name(block)));
        let closes = |decision: &mut Decision| {
            let is_past =
                decision.handler.map_or(block != decision.block, |handler| flow.post_dominates(block, handler));
            (is_past && flow.post_dominates(block, decision.block)) || flow.heads_endless_loop_of(block, decision.block)
        };
        while frame.decisions.pop_if(closes).is_some() {}
    }

    fn before(&mut self, executed: &Executed) {
        executed.dead.iter().for_each(|object| _ = self.objects.remove(object));
        executed.other_thread.iter().for_each(|activation| self.run_without_caller(activation));
        match &executed.initializer {
            Some(initializer) if self.is_shared => self.run_outside_test(initializer),
            Some(initializer) => self.run_without_caller(initializer),
            None => {}
        }
    }

    /// It counts nothing, and what it writes has no history.
    fn run_outside_test(&mut self, activation: &Activation) {
        for executed in &activation.steps {
            let callees = executed.direct_callee.as_deref().into_iter().chain(&executed.callbacks);
            callees.for_each(|callee| self.run_outside_test(callee));
            let operation = &self.program.methods[activation.method].instructions[executed.step as usize].operation;
            if matches!(operation, Operation::PutField { .. } | Operation::StoreElement { .. }) && !executed.fails {
                let (object, member) = heap_place(operation, executed);
                self.object(object).members.remove(&member);
            }
        }
    }

    fn read(&mut self, reader: Name, stored: Stored, variable: Option<Name>) -> History {
        let source = stored.writer.map(|writer| self.counts.add_read(stored.history, writer, reader));
        stored.history.without_sources()
            | source.unwrap_or_default()
            | variable.map(|variable| self.counts.history_of_variable(variable)).unwrap_or_default()
    }

    fn write(&mut self, writer: Name, history: History, variable: Option<Name>) -> Stored {
        self.counts.add_action(writer, history);
        variable.into_iter().for_each(|variable| self.counts.add_write(variable, history));
        Stored { history, writer: Some(writer) }
    }

    fn step(&mut self, frame: &mut Frame, executed: &Executed) -> History {
        use Operation::*;
        let (index, method) = (frame.method, &self.program.methods[frame.method]);
        let (instruction, block) =
            (&method.instructions[executed.step as usize], self.flows[index].block_of(executed.step));
        let statement = instruction.line.map_or(Name::Block(index, block), |line| Name::Line(index, line));
        let site = self.counts.history_of_statement(statement) | frame.control();
        let operands = match instruction.operation {
            Call(call) => return self.call(frame, executed, &method.calls[call as usize].site, (statement, site)),
            Compute { pops, .. } | Store { size: pops, .. } | Branch { pops, .. } | Return { size: pops } => pops,
            GetField { object, .. } => u8::from(object != Source::None),
            PutField { object, size, .. } => u8::from(object != Source::None) + size,
            LoadElement { .. } => 2,
            StoreElement { size } => 2 + size,
            Switch(_) | Throw => 1,
            _ => 0,
        };
        let history = site | frame.pop(operands);
        let local = |variable: u32| Some(Name::Local(index, variable));
        let place = || heap_place(&instruction.operation, executed);
        match instruction.operation {
            Throw if executed.operands[0] != 0 => self.counts.add_action(statement, history),
            _ if executed.fails => {}
            Compute { pushes, .. } => frame.push(history, pushes),
            Duplicate { copied, skipped } => {
                let top = frame.stack.split_off(frame.stack.len() - usize::from(copied));
                let under = frame.stack.split_off(frame.stack.len() - usize::from(skipped));
                frame.stack.extend([&top[..], &under, &top].concat());
            }
            Swap => frame.stack.last_chunk_mut::<2>().unwrap().reverse(),
            Discard(slots) => _ = frame.pop(slots),
            Load { slot, size, variable: None } => {
                frame.push(history | frame.locals[usize::from(slot)].history.without_sources(), size)
            }
            Load { slot, size, variable: Some(variable) } => {
                let read = self.read(statement, frame.locals[usize::from(slot)], local(variable));
                frame.push(history | read, size);
            }
            Store { slot, variable: Some(variable), .. } => {
                frame.locals[usize::from(slot)] = self.write(statement, history, local(variable));
            }
            Increment { slot, variable: Some(variable) } => {
                let read = self.read(statement, frame.locals[usize::from(slot)], local(variable));
                frame.locals[usize::from(slot)] = self.write(statement, history | read, local(variable));
            }
            GetField { field, size, .. } => {
                let (object, member) = place();
                let stored = *self.object(object).members.entry(member).or_default();
                frame.push(history | self.read(statement, stored, Some(field_name(field))), size);
            }
            PutField { field, .. } => {
                let ((object, member), stored) = (place(), self.write(statement, history, Some(field_name(field))));
                self.object(object).members.insert(member, stored);
            }
            LoadElement { size } => {
                let (array, element) = place();
                let stored = *self.object(array).members.entry(element).or_default();
                frame.push(history | self.read(statement, stored, None) | self.object(array).contents, size);
            }
            StoreElement { .. } => {
                let ((array, element), stored) = (place(), self.write(statement, history, None));
                let array = self.object(array);
                array.members.insert(element, stored);
                array.ever_stored = array.ever_stored | history.without_sources();
            }
            Branch { .. } | Switch(_) => {
                self.counts.add_action(statement, history);
                frame.decisions.push(Decision { history, block, handler: None });
            }
            Return { size } => {
                self.counts.add_action(statement, history);
                return if size == 0 { History::default() } else { history };
            }
            Goto(_) => {}
            ref other => unreachable!("no program has {other:?}"),
        }
        history
    }

    fn call(
        &mut self,
        frame: &mut Frame,
        executed: &Executed,
        call: &CallSite,
        (statement, site): (Name, History),
    ) -> History {
        let mut arguments: Vec<_> =
            call.arguments.iter().rev().map(|argument| site | frame.pop(argument.size)).collect();
        arguments.reverse();
        let operands = arguments.iter().fold(site, |all, &argument| all | argument);
        let result = match &executed.direct_callee {
            Some(callee) => {
                self.counts.add_action(statement, operands);
                let context = if call.kind.has_receiver() { arguments[0] } else { site };
                self.run(callee, Some(frame.method), |position| arguments[position], context)
            }
            None => self.untraced_call(frame.method, executed, &call.model, (statement, operands)),
        };
        frame.push(result | site, call.result_size);
        result
    }

    fn untraced_call(
        &mut self,
        caller: usize,
        executed: &Executed,
        model: &Model,
        (statement, mut call): (Name, History),
    ) -> History {
        let objects = || executed.operands.into_iter().enumerate().filter(|&(_, object)| object != 0);
        for (_, object) in objects() {
            call = call | self.object(object).contents | self.object(object).ever_stored;
        }
        self.counts.add_action(statement, call);
        let mut result = call.without_sources();
        for callback in &executed.callbacks {
            result = result | self.run(callback, Some(caller), |_| result, call).without_sources();
        }
        if executed.fails {
            return result;
        }
        let is_written = |position| match *model {
            Model::Default => true,
            Model::Writes(written) => position == usize::from(written),
            _ => false,
        };
        for (_, object) in objects().filter(|&(position, _)| is_written(position)) {
            self.object(object).contents = self.object(object).contents | result;
        }
        result | call.sources_only()
    }
}
