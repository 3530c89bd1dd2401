//! Follows a path's number through its method's plan, and compiles the steps on the way.

mod calls;
mod steps;
mod symbolic;

use crate::decode::analyses::Analyses;
use crate::decode::classes::{Class, Method};
use crate::decode::compile::symbolic::{Builder, Counts, Symbolic};
use crate::decode::hierarchy::Hierarchy;
use crate::decode::path::{End, ObjectSource, Op, Path, Register, register};
use crate::decode::post_dominators::ControlFlow;
use crate::decode::symbols::{Symbols, VariableKey};
use crate::ids::Ids;
use crate::sets::history::Role;
use difa_model::{BlockInfo, ClassInfo, Place};
use difa_trace::{CallKind, FieldRef, MethodPlan, Operation, Source, Start, Step};
use rustc_hash::FxHashMap;

struct Compiler<'p> {
    analyses: Analyses,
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
    local_reads: Vec<(u32, Register)>,
    /// The operand that each name stands for.
    named: FxHashMap<u16, u32>,
}

/// The parts of the program that compiling reads, and adds names to.
pub struct Context<'p> {
    pub analyses: Analyses,
    pub symbols: &'p mut Symbols,
    pub hierarchy: &'p mut Hierarchy,
    pub classes: &'p mut [Class],
    pub methods: &'p mut [Method],
}

/// `failure` is set if an exception ended the path, and then says whether the frame's last operand is null.
/// `None` if the number is not that of such a path.
pub fn compile(context: Context, index: u32, id: u32, failure: Option<bool>) -> Option<Path> {
    let Context { analyses, symbols, hierarchy, classes, methods } = context;
    let method = &mut methods[index as usize];
    let Class { info, loader, plans, fields, resolved_fields, .. } = &mut classes[method.class as usize];
    let plan = &plans[method.plan as usize];
    if analyses.histories() {
        method.control.get_or_insert_with(|| ControlFlow::of(&info.methods[plan.index as usize].blocks));
    }
    let start = plan.starts[plan.starts.partition_point(|start| start.first_id <= id).checked_sub(1)?];
    let path = Path {
        method: index,
        ops: Box::default(),
        local_reads: Box::default(),
        delegates: false,
        resumes_after_call: false,
        resumes_after_copy: false,
        end: End::Cut,
        operands: 0,
        inherited_operands: 0,
        kept_operands: 0,
        registers: 0,
        returns_to: None,
        last_block: plan.steps[start.step as usize].block,
        last_step: start.step,
        joins: Vec::new(),
        gathers: Vec::new(),
        reads: Vec::new(),
        calls: Vec::new(),
        blocks: Vec::new(),
        edges: Vec::new(),
        def_uses: Vec::new(),
        dependences: Vec::new(),
    };
    let out = Builder::new(analyses, method.first_stack_register, method.registers, start.stack_depth);
    let (loader, writers) = (*loader, FxHashMap::default());
    let mut compiler = Compiler {
        analyses,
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
        local_reads: Vec::new(),
        named: FxHashMap::default(),
    };
    let end = compiler.follow(start, id - start.first_id, failure)?;
    let Compiler { mut out, mut path, local_reads, .. } = compiler;
    path.resumes_after_call = matches!(out.ops.first(), Some(Op::FinishCall { binds_this: false, .. }));
    path.delegates = matches!(end, End::Call(call) if path.calls[call as usize].kind == CallKind::Delegation);
    // A large program has very many paths, and most of their lists are shorter than a list's least room.
    path.calls.shrink_to_fit();
    out.joins.shrink_to_fit();
    Some(Path {
        end,
        local_reads: local_reads.into(),
        ops: out.ops.into(),
        registers: out.registers,
        joins: out.joins,
        gathers: out.gathers,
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
            self.path.last_step = index;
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
            if self.analyses.values() {
                self.run(step, is_resumed);
            }
            match step.operation {
                Operation::Return { size } => return failure.is_none().then_some(End::Return { has_value: size > 0 }),
                Operation::ReturnObject { .. } => return failure.is_none().then_some(End::Return { has_value: true }),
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
        self.symbols.statements.number(&(self.method.name, place_of(step, self.blocks())))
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

    fn holder(&mut self, source: Source) -> ObjectSource {
        match source {
            Source::None => ObjectSource::Nothing,
            Source::This => ObjectSource::This,
            Source::UninitializedThis => ObjectSource::UninitializedThis,
            Source::Event => ObjectSource::Operand(self.take_operands(1)),
            Source::Naming(name) => {
                let operand = self.take_operands(1);
                self.named.insert(name, operand);
                ObjectSource::Operand(operand)
            }
            Source::Named(name) => {
                self.named.get(&name).map_or(ObjectSource::Nothing, |&operand| ObjectSource::Operand(operand))
            }
        }
    }

    fn field_holder(&mut self, object: Source) -> ObjectSource {
        if object == Source::None { ObjectSource::Statics } else { self.holder(object) }
    }

    fn take_operands(&mut self, count: u32) -> u32 {
        self.path.operands += count;
        self.path.operands - count
    }

    fn read(&mut self, statement: u32) -> u32 {
        self.path.reads.push_with_id(statement)
    }

    fn bind_parameters(&mut self) {
        for parameter in &self.plan.parameters {
            if let Some(variable) = parameter.variable.filter(|_| self.analyses.flows) {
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
            Operation::PutField { field, size, object, is_early: true } if self.analyses.values() => {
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
                    ObjectSource::Statics => Op::WriteStaticEarly { slot, from },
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
            _ if !self.analyses.values() => return End::Failure { in_call: false },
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
}

fn local(slot: u16) -> u32 {
    register::FIRST_LOCAL + u32::from(slot)
}

fn field_operand_slots(object: Source, value_size: u8) -> usize {
    usize::from(object != Source::None) + usize::from(value_size)
}

pub fn resolve_field(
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

pub fn place_of(step: &Step, blocks: &[BlockInfo]) -> Place {
    step.line.map_or_else(|| Place::Block(blocks[usize::from(step.block)].offset), Place::Line)
}
