//! Makes a method's plan, and says what its probes must report.

use crate::plan::context::ClassContext;
use crate::plan::dataflow::{self, State, Value};
use crate::plan::placement::{Placement, UnwindHandler};
use crate::plan::translate::Translator;
use crate::plan::{object_names, paths};
use crate::structure::blocks;
use az::StrictAs;
use difa_classfile::opcode::{ASTORE, ISTORE};
use difa_classfile::{Code, Error, Kind, MethodDescriptor, Operand, Result, text};
use difa_trace::{
    CallKind, CallSite, Detail, MethodPlan, Operation, Parameter, Source, Step, event, marker, may_change,
    returns_future,
};

pub struct Planned {
    pub plan: MethodPlan,
    pub placements: Vec<Placement>,
    pub id_count: u32,
    /// The slots of the parameters in which a library may hand over an object of its own kind that a container holds.
    pub consumed: Vec<u16>,
}

impl Planned {
    pub fn into_plan(self, detail: Detail) -> MethodPlan {
        if detail == Detail::Calls {
            MethodPlan { steps: Vec::new(), starts: Vec::new(), ..self.plan }
        } else {
            self.plan
        }
    }
}

pub fn plan<'a>(context: &mut ClassContext<'_, 'a>, index: usize, code: &Code<'a>, first_id: u32) -> Result<Planned> {
    let (method, detail) = (&context.class.methods[index], context.detail);
    let overwrites_this = code
        .instructions
        .iter()
        .any(|instruction| matches!((instruction.opcode, &instruction.operand), (ISTORE..=ASTORE, Operand::Local(0))));
    let keeps_this = !method.is_static() && !overwrites_this;
    let (is_function, returns_future) = (context.is_function(index), returns_future(&text(method.descriptor)));
    let consumed_count = if detail == Detail::Flows { context.consumed_parameters(index) } else { 0 };
    let (variables, calls) = (Vec::new(), Vec::new());
    let mut translator = Translator { context, code, keeps_this, is_function, returns_future, variables, calls };
    let mut parameters = Vec::from_iter((!method.is_static()).then_some(Parameter { slot: 0, variable: None }));
    let mut slot = u16::from(!method.is_static());
    let (declared, mut consumed) = (MethodDescriptor::parse(method.descriptor)?.parameters, Vec::new());
    for (position, &parameter) in declared.iter().enumerate() {
        let is_of_library = parameter.starts_with(b"Ljava/") && may_change(&text(parameter));
        consumed.extend((is_of_library && position + consumed_count >= declared.len()).then_some(slot));
        parameters.push(Parameter { slot, variable: translator.variable(slot, &[0])? });
        slot += u16::from(Kind::of(parameter).slots());
    }
    if slot > code.max_locals {
        return Err(Error::Invalid("a method has more parameters than locals"));
    }
    let translated = (0..code.instruction_count()).map(|index| translator.translate(index));
    let (mut operations, mut placements): (Vec<_>, Vec<_>) = translated.collect::<Result<_>>()?;
    let Translator { variables, mut calls, .. } = translator;

    let is_constructor = method.name == b"<init>";
    let mut locals = vec![Value::Unknown; code.max_locals.into()];
    if !method.is_static() {
        locals[0] = if is_constructor { Value::UninitializedThis } else { Value::This };
    }
    let starts_block = blocks::starts(code);
    let can_throw: Vec<_> = placements.iter().map(|placement| placement.can_throw).collect();
    let analysis = dataflow::Method {
        code,
        operations: &operations,
        calls: &calls,
        starts_block: &starts_block,
        can_throw: &can_throw,
        keeps_this,
    };
    let mut operand_values = Vec::new();
    analysis.analyse(State { locals, stack: Vec::new(), is_uninitialized: is_constructor }, |index, state| {
        let placement = &mut placements[index];
        placement.stack_depth = Some(state.stack.len().strict_as());
        placement.cover = match (state.is_uninitialized, state.locals.first()) {
            (false, _) => UnwindHandler::Ordinary,
            (true, Some(Value::UninitializedThis)) => UnwindHandler::UninitializedThis,
            (true, _) => UnwindHandler::Nothing,
        };
        let first = state.below_top(placement.operands.iter().map(|(kind, _)| usize::from(kind.slots())).sum())?;
        if let Some(&uninitialized @ (Value::UninitializedThis | Value::Uninitialized(_))) = state.stack.get(first) {
            let in_local =
                state.locals.iter().position(|&local| local == uninitialized).map(|slot| Some(slot.strict_as()));
            placement.result = if state.stack[..first].last() == Some(&uninitialized) { Some(None) } else { in_local };
        }
        if first < state.stack.len() {
            operand_values.push((index, state.stack[first..].to_vec()));
        }
        Ok(())
    })?;
    for (index, values) in operand_values {
        drop_needless_probes(&mut operations[index], &mut calls, &mut placements[index], &values, detail);
    }
    for (operation, placement) in operations.iter().zip(&mut placements) {
        match operation {
            Operation::Call(call) if calls[*call as usize].result == Source::Event => {
                placement.result = placement.result.or(Some(None));
            }
            _ => placement.result = None,
        }
    }

    let mut block = u16::MAX;
    let to_step = |(((operation, placement), starts_block), line): (((_, &Placement), bool), _)| {
        block = block.wrapping_add(starts_block.into());
        let is_cut = placement.cuts || placement.releases;
        Step { operation, block, starts_block, line, is_cut, can_fail: placement.can_throw, paths: 0 }
    };
    let lines = code.line_of_each();
    let mut steps: Vec<_> = operations.into_iter().zip(&placements).zip(starts_block).zip(lines).map(to_step).collect();
    let mut handlers = blocks::distinct(code.handlers.iter().map(|handler| handler.target));
    handlers.retain(|&handler| placements[handler as usize].stack_depth.is_some());
    let first_path = marker::FIRST_HANDLER + handlers.len().strict_as::<u32>();
    let (starts, id_count) = match detail {
        Detail::Calls => (Vec::new(), first_path),
        _ => paths::number(&mut steps, &placements, &handlers, first_path, detail),
    };
    if first_id.saturating_add(id_count) >= event::ID_LIMIT {
        return Err(Error::TooLarge("it has too many paths"));
    }
    if detail >= Detail::Accesses {
        let arrivals = starts.iter().filter(|start| !start.resumes).map(|start| start.step).collect();
        object_names::Method { context, code, calls: &calls, arrivals }.name_objects(&mut steps, &mut placements);
    }
    let plan = MethodPlan {
        index: index.strict_as(),
        first_id,
        reports_this: detail >= Detail::Accesses && !method.is_static() && !is_constructor,
        max_locals: code.max_locals,
        max_stack: code.max_stack,
        parameters,
        variables,
        steps,
        calls,
        handlers,
        starts,
    };
    Ok(Planned { plan, placements, id_count, consumed })
}

/// The collector already knows `this`, and a literal has no contents. `values` are the operands' stack slots.
fn drop_needless_probes(
    operation: &mut Operation,
    calls: &mut [CallSite],
    placement: &mut Placement,
    values: &[Value],
    detail: Detail,
) {
    let known_source = |value| match value {
        Value::This => Some(Source::This),
        Value::UninitializedThis => Some(Source::UninitializedThis),
        _ => None,
    };
    match operation {
        Operation::GetField { object: object @ Source::Event, .. }
        | Operation::PutField { object: object @ Source::Event, .. } => {
            if let Some(source) = known_source(values[0]).filter(|_| detail >= Detail::Accesses) {
                *object = source;
                placement.operands.clear();
            }
        }
        Operation::Call(call) => {
            let call = &mut calls[*call as usize];
            let mut slot = 0;
            for (argument, (kind, probe)) in call.arguments.iter_mut().zip(&mut placement.operands) {
                if *kind == Kind::Reference && values[slot] != Value::Unknown {
                    (argument.source, *probe) = (known_source(values[slot]).unwrap_or(Source::None), None);
                }
                slot += usize::from(argument.size);
            }
            if call.kind == CallKind::Constructor {
                if values[0] == Value::UninitializedThis {
                    (call.kind, placement.cover) = (CallKind::Delegation, UnwindHandler::Nothing);
                    call.result = if detail >= Detail::Accesses { Source::Event } else { Source::None };
                }
                if placement.result.is_none() {
                    call.result = Source::None;
                }
            }
        }
        _ => {}
    }
}
