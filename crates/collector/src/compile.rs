//! Follows a path's number through its method's plan, and compiles the steps on the way.

use crate::control::ControlFlow;
use crate::hierarchy::Hierarchy;
use crate::history::Role;
use crate::path::{Call, End, Holder, Op, Path, register};
use crate::program::{Class, Method, Program};
use crate::symbolic::{Builder, Counts, Symbolic};
use crate::symbols::{Symbols, VariableKey};
use difa_model::{BlockInfo, ClassInfo, Place, ProfileType, ProfileTypes};
use difa_trace::{CallKind, CallSite, Detail, FieldRef, MethodPlan, Model, Operation, Source, Start, Step};
use rustc_hash::FxHashMap;

/// What the probes report, and what is to be computed from it.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub detail: Detail,
    pub def_uses: bool,
    pub flows: bool,
    pub slices: bool,
}

impl Wanted {
    pub fn new(types: ProfileTypes, detail: Detail) -> Self {
        let [def_uses, flows, slices] =
            [ProfileType::Dup, ProfileType::Ifp, ProfileType::Slicep].map(|kind| types.contains(kind));
        Self { detail, def_uses, flows, slices }
    }

    pub fn histories(self) -> bool {
        self.flows || self.slices
    }

    pub fn values(self) -> bool {
        self.def_uses || self.histories()
    }
}

struct Compiler<'p> {
    wanted: Wanted,
    symbols: &'p mut Symbols,
    hierarchy: &'p mut Hierarchy,
    method: &'p Method,
    plan: &'p MethodPlan,
    class: &'p ClassInfo,
    loader: u32,
    fields: &'p [FieldRef],
    resolved_fields: &'p mut [Option<(u32, u32)>],
    out: Builder,
    path: Path,
    /// The statement that last wrote each local on this path.
    writers: FxHashMap<u16, u32>,
}

/// `failure` is set if an exception ended the path, and then says whether the frame's last operand is null.
/// `None` if the number is not that of such a path.
pub fn compile(program: &mut Program, index: u32, id: u32, failure: Option<bool>) -> Option<Path> {
    let Program { wanted, symbols, hierarchy, classes, methods, .. } = program;
    let method = &mut methods[index as usize];
    let Class { info, loader, plans, fields, resolved_fields, .. } = &mut classes[method.class as usize];
    let plan = &plans[method.plan as usize];
    if wanted.histories() {
        method.control.get_or_insert_with(|| ControlFlow::of(&info.methods[plan.index as usize].blocks));
    }
    let start = plan.starts[plan.starts.partition_point(|start| start.first_id <= id).checked_sub(1)?];
    let path = Path {
        method: index,
        ops: Box::default(),
        local_reads: Vec::new(),
        resumes_after_call: false,
        end: End::Cut,
        operands: 0,
        kept_operands: 0,
        registers: 0,
        returns_to: None,
        last_block: plan.steps[start.step as usize].block,
        joins: Vec::new(),
        reads: Vec::new(),
        calls: Vec::new(),
        blocks: Vec::new(),
        edges: Vec::new(),
        def_uses: Vec::new(),
        dependences: Vec::new(),
    };
    let out = Builder::new(*wanted, method.first_stack_register, method.registers, start.stack_depth);
    let (wanted, loader, writers) = (*wanted, *loader, FxHashMap::default());
    let mut compiler = Compiler {
        wanted,
        symbols,
        hierarchy,
        method,
        plan,
        class: info,
        loader,
        fields,
        resolved_fields,
        out,
        path,
        writers,
    };
    let end = compiler.follow(start, id - start.first_id, failure)?;
    let Compiler { out, mut path, .. } = compiler;
    path.resumes_after_call = matches!(out.ops.first(), Some(Op::FinishCall { binds_this: false, .. }));
    Some(Path {
        end,
        ops: out.ops.into(),
        registers: out.registers,
        joins: out.joins,
        dependences: out.dependences,
        ..path
    })
}

impl<'p> Compiler<'p> {
    fn follow(&mut self, start: Start, mut number: u32, failure: Option<bool>) -> Option<End> {
        let steps = &self.plan.steps;
        let mut index = start.step;
        if index == 0 && !start.resumes {
            self.bind_parameters();
        }
        for position in 0..=steps.len() {
            let step = &steps[index as usize];
            let is_resumed = position == 0 && start.resumes;
            if step.starts_block && !is_resumed {
                self.enter_block(step.block, position > 0);
            }
            if position == 0
                && !is_resumed
                && index > 0
                && matches!(steps[index as usize - 1].operation, Operation::Jsr(_))
            {
                self.path.returns_to = self.path.blocks.first().copied();
            }
            if step.is_cut && !is_resumed {
                return failure.is_none().then(|| self.cut_before(step));
            }
            if (step.can_fail && number == 0) || step.operation == Operation::Throw {
                return Some(self.fail_at(step, is_resumed, failure?));
            }
            number -= u32::from(step.can_fail);
            if self.wanted.values() {
                self.run(step, is_resumed);
            }
            match step.operation {
                Operation::Return { size } => return failure.is_none().then_some(End::Return { has_value: size > 0 }),
                Operation::Ret => {
                    self.leave();
                    return failure.is_none().then(|| End::Ret(self.block(step.block)));
                }
                _ => {}
            }
            index = step.operation.successors(index).find(|&next| {
                let rest = number.checked_sub(steps[next as usize].paths);
                number = rest.unwrap_or(number);
                rest.is_none()
            })?;
        }
        None
    }

    fn blocks(&self) -> &'p [BlockInfo] {
        &self.class.methods[self.plan.index as usize].blocks
    }

    fn block(&mut self, block: u16) -> u32 {
        self.symbols.blocks.number(&(self.method.name, self.blocks()[usize::from(block)].offset))
    }

    fn statement(&mut self, step: &Step) -> u32 {
        let place = step.line.map_or_else(|| Place::Block(self.blocks()[usize::from(step.block)].offset), Place::Line);
        self.symbols.statements.number(&(self.method.name, place))
    }

    fn local_variable(&mut self, variable: u32) -> u32 {
        let name = self.symbols.texts.number(&self.plan.variables[variable as usize]);
        self.symbols.variables.number(&VariableKey::Local { method: self.method.name, name })
    }

    /// A field's slot and variable.
    fn field(&mut self, field: u32, is_static: bool) -> (u32, u32) {
        *self.resolved_fields[field as usize].get_or_insert_with(|| {
            let field = &self.fields[field as usize];
            resolve_field(self.hierarchy, self.symbols, self.loader, field, is_static)
        })
    }

    fn holder(&mut self, source: Source) -> Holder {
        match source {
            Source::None => Holder::Nothing,
            Source::This => Holder::This,
            Source::UnbornThis => Holder::UnbornThis,
            Source::Event => Holder::Operand(self.take_operands(1)),
        }
    }

    fn field_holder(&mut self, object: Source) -> Holder {
        if object == Source::None { Holder::Statics } else { self.holder(object) }
    }

    fn take_operands(&mut self, count: u32) -> u32 {
        self.path.operands += count;
        self.path.operands - count
    }

    fn read(&mut self, statement: u32) -> u32 {
        self.path.reads.push(statement);
        self.path.reads.len() as u32 - 1
    }

    fn bind_parameters(&mut self) {
        for parameter in &self.plan.parameters {
            if let Some(variable) = parameter.variable.filter(|_| self.wanted.flows) {
                let counts = Counts { action: None, written: Some(self.local_variable(variable)) };
                self.out.assign_temporary(Symbolic::in_register(local(parameter.slot)), Role::Computed, counts);
            }
        }
    }

    fn enter_block(&mut self, block: u16, is_transfer: bool) {
        let (from, to) = (self.block(self.path.last_block), self.block(block));
        self.path.blocks.push(to);
        self.path.edges.extend(is_transfer.then_some((from, to)));
        self.path.last_block = block;
        if let Some(entered) =
            self.method.control.as_ref().and_then(|flow| flow.entry(block, !self.plan.handlers.is_empty()))
        {
            self.out.enter_block(entered);
        }
    }

    /// Leaves everything that the next path needs in the frame.
    fn leave(&mut self) {
        self.out.settle_stack(0);
        self.out.open_decisions();
    }

    fn cut_before(&mut self, step: &Step) -> End {
        let statement = self.statement(step);
        let mut end = End::Cut;
        match step.operation {
            Operation::Call(site) => {
                end = End::Call(self.prepare_call(statement, &self.plan.calls[site as usize], true))
            }
            Operation::PutField { field, size, object, is_early: true } if self.wanted.values() => {
                let (slot, variable) = self.field(field, object == Source::None);
                let holder = self.field_holder(object);
                let (value, from) = (self.out.consume(statement, field_operand_slots(object, size)), register::RESULT);
                self.out.assign(
                    from,
                    value,
                    Role::Written,
                    Counts { action: Some(statement), written: Some(variable) },
                );
                self.out.ops.push(match holder {
                    Holder::Statics => Op::WriteStaticEarly { slot, from },
                    holder => Op::WriteField { holder, slot, from },
                });
            }
            _ => {}
        }
        self.leave();
        end
    }

    fn fail_at(&mut self, step: &Step, is_resumed: bool, last_operand_is_null: bool) -> End {
        let statement = self.statement(step);
        let in_call = matches!(step.operation, Operation::Call(_));
        let mut counts = Counts::default();
        let slots = match step.operation {
            _ if !self.wanted.values() => return End::Failure { in_call: false },
            Operation::Call(site) => {
                self.begin_call(statement, &self.plan.calls[site as usize], is_resumed);
                0
            }
            Operation::PutField { field, object, is_early: true, .. } => {
                let variable = self.field(field, object == Source::None).1;
                self.out.ops.push(Op::TakeBackWrite { statement, variable });
                return End::Failure { in_call: false };
            }
            Operation::Throw => {
                counts.action = (!last_operand_is_null).then_some(statement);
                1
            }
            Operation::Compute { pops, .. } => pops.into(),
            Operation::GetField { object, .. } => field_operand_slots(object, 0),
            Operation::PutField { object, size, .. } => field_operand_slots(object, size),
            Operation::LoadElement { .. } => 2,
            Operation::StoreElement { size } => 2 + usize::from(size),
            _ => 0,
        };
        let thrown = self.out.consume(statement, slots);
        self.out.stack.clear();
        if !in_call {
            self.out.assign(register::RESULT, thrown, Role::Computed, counts);
        }
        self.out.open_decisions();
        End::Failure { in_call }
    }

    fn run(&mut self, step: &Step, is_resumed: bool) {
        let statement = self.statement(step);
        let action = Counts { action: Some(statement), written: None };
        match step.operation {
            Operation::Compute { pops, pushes } => {
                let value = self.out.consume(statement, pops.into());
                self.out.push(value, pushes);
            }
            Operation::Duplicate { copied, skipped } => {
                let stack = &mut self.out.stack;
                let (from, to) = (stack.len() - usize::from(copied), stack.len() - usize::from(copied + skipped));
                stack.extend_from_within(from..);
                stack[to..].rotate_right(copied.into());
            }
            Operation::Swap => {
                let top = self.out.stack.len() - 1;
                self.out.stack.swap(top - 1, top);
            }
            Operation::Discard(slots) => drop(self.out.pop(slots.into())),
            Operation::Load { slot, size, variable } => {
                let value = self.read_local(statement, slot, variable);
                self.out.push(value, size);
            }
            Operation::Store { slot, size, variable } => {
                let value = self.out.consume(statement, size.into());
                self.write_local(statement, slot, variable, value);
            }
            Operation::Increment { slot, variable } => {
                let value = self.read_local(statement, slot, variable);
                self.write_local(statement, slot, variable, value);
            }
            Operation::GetField { field, size, object } => {
                let (slot, variable) = self.field(field, object == Source::None);
                let (read, holder, to) = (self.read(statement), self.field_holder(object), self.out.temporary());
                self.out.ops.push(Op::ReadField { read, holder, slot, to });
                self.out.stack.push(Symbolic::in_register(to));
                let mut value = self.out.consume(statement, field_operand_slots(object, 1));
                value.add_variable(variable);
                self.out.push(value, size);
            }
            Operation::PutField { field, size, object, is_early } => {
                let (slot, variable) = self.field(field, object == Source::None);
                let value = self.out.consume(statement, field_operand_slots(object, size));
                if !is_early {
                    let from =
                        self.out.assign_temporary(value, Role::Written, Counts { written: Some(variable), ..action });
                    let holder = self.field_holder(object);
                    self.out.ops.push(Op::WriteField { holder, slot, from });
                } else if object == Source::None {
                    self.out.ops.push(Op::RewriteStaticIfUndone { slot, from: register::RESULT });
                }
            }
            Operation::LoadElement { size } => {
                let (read, operand) = (self.read(statement), self.take_operands(2));
                let (to, contents) = (self.out.temporary(), self.out.temporary());
                self.out.ops.push(Op::ReadElement { read, operand, to });
                self.out.stack.extend([to, contents].map(Symbolic::in_register));
                let value = self.out.consume(statement, 4);
                self.out.push(value, size);
            }
            Operation::StoreElement { size } => {
                let value = self.out.consume(statement, 2 + usize::from(size));
                let (from, operand) = (self.out.assign_temporary(value, Role::Written, action), self.take_operands(2));
                self.out.ops.push(Op::WriteElement { operand, from });
            }
            Operation::Call(site) => self.finish_call(statement, &self.plan.calls[site as usize], is_resumed),
            Operation::Branch { pops, .. } => self.decide(statement, step, pops),
            Operation::Switch(_) => self.decide(statement, step, 1),
            Operation::Jsr(_) => {
                let address = self.out.consume(statement, 0);
                self.out.push(address, 1);
            }
            Operation::Return { size } => {
                let value = self.out.consume(statement, size.into());
                self.out.stack.clear();
                self.out.assign(register::RESULT, value, Role::Returned, action);
            }
            Operation::Goto(_) | Operation::Ret | Operation::Throw => {}
        }
    }

    fn decide(&mut self, statement: u32, step: &Step, slots: u8) {
        match &self.method.control {
            Some(control) => self.out.decide(statement, slots.into(), control.decision(step.block)),
            None => drop(self.out.pop(slots.into())),
        }
    }

    fn read_local(&mut self, statement: u32, slot: u16, variable: Option<u32>) -> Symbolic {
        let mut value = self.out.instruction(statement, [Symbolic::in_register(local(slot))]);
        if let Some(variable) = variable {
            value.add_variable(self.local_variable(variable));
            match self.writers.get(&slot) {
                Some(&writer) => self.path.def_uses.push((writer, statement)),
                None if self.wanted.def_uses => {
                    let read = self.read(statement);
                    self.path.local_reads.push((read, local(slot)));
                }
                None => {}
            }
        }
        value
    }

    fn write_local(&mut self, statement: u32, slot: u16, variable: Option<u32>, value: Symbolic) {
        let counts =
            Counts { action: Some(statement), written: variable.map(|variable| self.local_variable(variable)) };
        self.out.assign(local(slot), value, Role::Written, counts);
        self.writers.insert(slot, statement);
    }

    /// Takes a call's operands off the stack, into the registers where the callee or a model will look for them.
    fn prepare_call(&mut self, statement: u32, site: &CallSite, is_cut: bool) -> u32 {
        let first_operand = self.path.operands;
        let mut arguments = Vec::new();
        if self.wanted.values() {
            let first = self.out.stack.len() - argument_slots(site);
            let needs_each = is_cut || matches!(site.model, Model::Lambda(_));
            let mut slot = first;
            for argument in &site.arguments {
                let holder = match self.holder(argument.source) {
                    // At a cut, the operands before the call's own are dropped.
                    Holder::Operand(operand) if is_cut => Holder::Operand(operand - first_operand),
                    holder => holder,
                };
                arguments.push((self.out.stack_register(slot), holder));
                if needs_each {
                    let value = std::mem::take(&mut self.out.stack[slot]);
                    self.out.stack[slot] = self.out.instruction(statement, [value]);
                }
                slot += usize::from(argument.size);
            }
            if needs_each {
                self.out.settle_stack(first);
            }
            self.compute_call_history(statement, site, is_cut);
        }
        if is_cut {
            self.path.kept_operands = self.path.operands - first_operand;
        }
        let callee = self.symbols.method(&site.owner, &site.signature);
        let function = match &site.model {
            Model::Lambda(body) => self.symbols.method(&self.class.name, body),
            Model::MethodReference(signature) => self.symbols.method("", signature),
            _ => callee,
        };
        self.path.calls.push(Call {
            statement,
            kind: site.kind,
            model: site.model.clone(),
            callee,
            signature: self.symbols.methods[callee].1,
            function,
            is_library: site.owner.starts_with("java."),
            is_stream: site.owner.starts_with("java.util.stream."),
            arguments,
            known_target: None.into(),
        });
        self.path.calls.len() as u32 - 1
    }

    fn compute_call_history(&mut self, statement: u32, site: &CallSite, is_cut: bool) {
        let mut history = self.out.consume(statement, argument_slots(site));
        for field in
            self.class.fields.iter().filter(|field| site.model == Model::ReadsFields && field.access & STATIC == 0)
        {
            let field = FieldRef {
                owner: self.class.name.clone(),
                name: field.name.clone(),
                descriptor: field.descriptor.clone(),
            };
            history.add_variable(resolve_field(self.hierarchy, self.symbols, self.loader, &field, false).1);
        }
        let is_static = is_cut && site.kind == CallKind::Static && self.wanted.slices;
        match site.arguments.len() {
            // The one argument already has the site.
            1 if is_cut && site.model != Model::ReadsFields => {
                self.out.copy(self.out.stack_register(self.out.stack.len()), register::CALL)
            }
            _ => self.out.assign(register::CALL, history, Role::Computed, Counts::default()),
        }
        if is_static && site.arguments.is_empty() {
            self.out.copy(register::CALL, register::SITE);
        } else if is_static {
            let site = self.out.consume(statement, 0);
            self.out.assign(register::SITE, site, Role::Computed, Counts::default());
        }
    }

    fn begin_call(&mut self, statement: u32, site: &CallSite, is_resumed: bool) {
        if is_resumed {
            self.out.pop(argument_slots(site));
            self.take_operands(site.arguments.iter().filter(|argument| argument.source == Source::Event).count() as u32);
        } else {
            let call = self.prepare_call(statement, site, false);
            self.out.ops.push(Op::BeginCall { call });
        }
    }

    fn finish_call(&mut self, statement: u32, site: &CallSite, is_resumed: bool) {
        self.begin_call(statement, site, is_resumed);
        self.out.before_overwriting(register::RESULT);
        let result = self.holder(site.result);
        self.out.ops.push(Op::FinishCall { result, binds_this: site.kind == CallKind::Delegation });
        // A lambda carries its captured values apart, so that each reaches only its own parameter.
        let given = (!matches!(site.model, Model::Lambda(_))).then(|| Symbolic::in_register(register::RESULT));
        let value = self.out.instruction(statement, given);
        self.out.push(value, site.result_size);
    }
}

const STATIC: u16 = 0x0008;

fn local(slot: u16) -> u32 {
    register::FIRST_LOCAL + u32::from(slot)
}

fn field_operand_slots(object: Source, value_size: u8) -> usize {
    usize::from(object != Source::None) + usize::from(value_size)
}

fn argument_slots(site: &CallSite) -> usize {
    site.arguments.iter().map(|argument| usize::from(argument.size)).sum()
}

fn resolve_field(
    hierarchy: &mut Hierarchy,
    symbols: &mut Symbols,
    loader: u32,
    field: &FieldRef,
    is_static: bool,
) -> (u32, u32) {
    let resolved = hierarchy.resolve(loader, field, is_static);
    let (class, name) = (symbols.texts.number(&resolved.declaring_class), symbols.texts.number(&field.name));
    (resolved.slot, symbols.variables.number(&VariableKey::Field { class, name, is_test_code: resolved.is_test_code }))
}
