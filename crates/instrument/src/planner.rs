//! Makes a method's plan, and says what its probes must report.

use crate::translate::Translator;
use crate::values::{self, State, Value};
use crate::{blocks, dotted, paths};
use difa_classfile::opcode::{ASTORE, ISTORE};
use difa_classfile::{
    ClassFile, Code, Constant, Error, Kind, Member, MemberRef, MethodDescriptor, Operand, Result, access, text,
};
use difa_trace::{
    CallKind, CallSite, Detail, FieldRef, MethodPlan, Operation, Parameter, Source, Step, event, marker, returns_future,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct ClassContext<'c, 'a> {
    pub class: &'c ClassFile<'a>,
    pub detail: Detail,
    /// By method.
    pub is_traced: Vec<bool>,
    pub bootstrap_methods: Vec<(u16, Vec<u16>)>,
    pub fields: Vec<FieldRef>,
    field_of_constant: FxHashMap<u16, (u32, Option<u16>)>,
    method_named: FxHashMap<(&'a [u8], &'a [u8]), usize>,
    /// Its own methods that are bodies of its lambdas, or that it makes references to.
    handled: FxHashSet<(&'a [u8], &'a [u8])>,
}

impl<'c, 'a> ClassContext<'c, 'a> {
    pub fn new(class: &'c ClassFile<'a>, detail: Detail, is_traced: Vec<bool>) -> Result<Self> {
        let bootstrap_methods = class.bootstrap_methods()?;
        let handles = bootstrap_methods.iter().flat_map(|(_, arguments)| arguments).filter_map(|&argument| {
            let Constant::MethodHandle { member, .. } = class.pool.get(argument) else { return None };
            class.pool.member(member).ok().filter(|member| member.owner == class.name)
        });
        Ok(Self {
            handled: handles.map(|member| (member.name, member.descriptor)).collect(),
            class,
            detail,
            is_traced,
            bootstrap_methods,
            fields: Vec::new(),
            field_of_constant: FxHashMap::default(),
            method_named: class.methods.iter().map(|method| (method.name, method.descriptor)).zip(0..).collect(),
        })
    }

    /// A field's index in the plan, and its flags if this class declares it.
    pub fn field(&mut self, constant: u16, field: MemberRef) -> (u32, Option<u16>) {
        *self.field_of_constant.entry(constant).or_insert_with(|| {
            let (name, descriptor) = (text(field.name).into(), text(field.descriptor).into());
            self.fields.push(FieldRef { owner: dotted(field.owner), name, descriptor });
            let mut own_fields = self.class.fields.iter().filter(|_| field.owner == self.class.name);
            let declared = own_fields.find(|own| (own.name, own.descriptor) == (field.name, field.descriptor));
            (self.fields.len() as u32 - 1, declared.map(|own| own.access))
        })
    }

    /// Whether a method is the body of a lambda, or may be that of a `Function`, `Supplier` or `Callable`.
    fn is_function(&self, index: usize) -> bool {
        let Member { name, descriptor, .. } = self.class.methods[index];
        let is_generic = matches!(
            (name, descriptor.strip_suffix(b"Ljava/lang/Object;")),
            (b"apply", Some(_)) | (b"get" | b"call", Some(b"()"))
        );
        is_generic || self.handled.contains(&(name, descriptor))
    }

    /// The index of the traced method of this class that a call names, if it names one.
    pub fn own_traced_method(&self, method: MemberRef) -> Option<usize> {
        let own = self.method_named.get(&(method.name, method.descriptor)).filter(|_| method.owner == self.class.name);
        own.copied().filter(|&index| self.is_traced[index])
    }

    /// Whether the call names a traced method of this class that nothing can override.
    pub fn always_reaches_traced_code(&self, method: MemberRef, kind: CallKind) -> bool {
        self.own_traced_method(method).is_some_and(|index| {
            let flags = self.class.methods[index].access | self.class.access & access::FINAL;
            let is_sealed = flags & (access::PRIVATE | access::STATIC | access::FINAL) != 0;
            kind != CallKind::Virtual || is_sealed
        })
    }
}

/// The methods of `DifaProbe` that report one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// Gives the object an id if it has none.
    Object,
    /// As `Object`, but as `Lookup` for objects that never change, such as strings and boxes.
    Argument,
    /// Never gives an id.
    Lookup,
    Presence,
    Number,
}

/// Which handler of ours may cover an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cover {
    /// Dead code; or a `super(...)` call, around which the verifier allows no handler.
    #[default]
    Nothing,
    Ordinary,
    UnbornThis,
}

/// What goes around one instruction.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// `None` in dead code.
    pub stack_depth: Option<u16>,
    pub can_throw: bool,
    pub cuts: bool,
    /// Other threads may see this thread's work from here on. Implies a cut.
    pub releases: bool,
    /// The top of the stack, deepest first.
    pub operands: Vec<(Kind, Option<Probe>)>,
    /// The object to report afterwards: in this local, or else on top of the stack.
    pub result: Option<Option<u16>>,
    pub cover: Cover,
}

pub struct Planned {
    pub plan: MethodPlan,
    pub placements: Vec<Placement>,
    pub id_count: u32,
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
    let (variables, calls) = (Vec::new(), Vec::new());
    let mut translator = Translator { context, code, keeps_this, is_function, returns_future, variables, calls };
    let mut parameters = Vec::from_iter((!method.is_static()).then_some(Parameter { slot: 0, variable: None }));
    let mut slot = parameters.len() as u16;
    for parameter in MethodDescriptor::parse(method.descriptor)?.parameters {
        parameters.push(Parameter { slot, variable: translator.variable(slot, &[0])? });
        slot += u16::from(Kind::of(parameter).slots());
    }
    if slot > code.max_locals {
        return Err(Error::Invalid("a method has more parameters than locals"));
    }
    let translated = (0..code.instructions.len() as u32).map(|index| translator.translate(index));
    let (mut operations, mut placements): (Vec<_>, Vec<_>) = translated.collect::<Result<_>>()?;
    let Translator { variables, mut calls, .. } = translator;

    let is_constructor = method.name == b"<init>";
    let mut locals = vec![Value::Unknown; code.max_locals.into()];
    if !method.is_static() {
        locals[0] = if is_constructor { Value::UnbornThis } else { Value::This };
    }
    let starts_block = blocks::starts(code);
    let can_throw: Vec<_> = placements.iter().map(|placement| placement.can_throw).collect();
    let analysis = values::Method {
        code,
        operations: &operations,
        calls: &calls,
        starts_block: &starts_block,
        can_throw: &can_throw,
        keeps_this,
    };
    let mut operand_values = Vec::new();
    analysis.analyse(State { locals, stack: Vec::new(), is_unborn: is_constructor }, |index, state| {
        let placement = &mut placements[index];
        placement.stack_depth = Some(state.stack.len() as u16);
        placement.cover = match (state.is_unborn, state.locals.first()) {
            (false, _) => Cover::Ordinary,
            (true, Some(Value::UnbornThis)) => Cover::UnbornThis,
            (true, _) => Cover::Nothing,
        };
        let first = state.below_top(placement.operands.iter().map(|(kind, _)| usize::from(kind.slots())).sum())?;
        if let Some(&unborn @ (Value::UnbornThis | Value::Unborn(_))) = state.stack.get(first) {
            let in_local = state.locals.iter().position(|&local| local == unborn).map(|slot| Some(slot as u16));
            placement.result = if state.stack[..first].last() == Some(&unborn) { Some(None) } else { in_local };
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
    let first_path = marker::FIRST_HANDLER + handlers.len() as u32;
    let (starts, id_count) = match detail {
        Detail::Calls => (Vec::new(), first_path),
        _ => paths::number(&mut steps, &placements, &handlers, first_path, detail),
    };
    if first_id.saturating_add(id_count) >= event::ID_LIMIT {
        return Err(Error::TooLarge("it has too many paths"));
    }
    let plan = MethodPlan {
        index: index as u32,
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
    Ok(Planned { plan, placements, id_count })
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
        Value::UnbornThis => Some(Source::UnbornThis),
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
                if values[0] == Value::UnbornThis {
                    (call.kind, placement.cover) = (CallKind::Delegation, Cover::Nothing);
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
