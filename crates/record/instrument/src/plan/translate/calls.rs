//! Translates a call: finds its model, and which objects the probes must report for it.

use crate::plan::context::ClassContext;
use crate::plan::models;
use crate::plan::placement::{Placement, Probe};
use crate::structure::names::{dotted, signature};
use difa_classfile::opcode::{CHECKCAST, INVOKEDYNAMIC, INVOKESPECIAL, INVOKESTATIC};
use difa_classfile::{ClassFile, Code, Constant, Error, Kind, MemberRef, MethodDescriptor, Operand, Result, text};
use difa_trace::{Argument, CallKind, CallSite, Depth, Detail, Holding, Kept, Model, OperandUse};
use difa_trace::{Source, is_function, returns_stage};

/// What every enum inherits. Calls name the enum's own class, so no rule of the library covers them.
const ENUM_METHODS: &[&str] = &["name", "ordinal", "compareTo", "toString", "equals", "hashCode", "getDeclaringClass"];

pub fn call_site(
    context: &ClassContext,
    code: &Code,
    index: u32,
    constant: u16,
    placement: &mut Placement,
) -> Result<CallSite> {
    let (class, detail) = (context.class, context.detail);
    let reference = class.pool.member(constant)?;
    let descriptor = MethodDescriptor::parse(reference.descriptor)?;
    let kind = match code.instructions[index as usize].opcode {
        INVOKESTATIC => CallKind::Static,
        INVOKEDYNAMIC => CallKind::Dynamic,
        INVOKESPECIAL if reference.name == b"<init>" => CallKind::Constructor,
        INVOKESPECIAL => CallKind::Special,
        _ => CallKind::Virtual,
    };
    let (name, signature) = (text(reference.name), signature(reference.name, reference.descriptor));
    let (owner, mut model) = match class.pool.get(constant) {
        Constant::Dynamic { bootstrap, .. } => dynamic_model(context, bootstrap, !descriptor.parameters.is_empty())?,
        _ => {
            let owner = dotted(reference.owner);
            let has_model = detail >= Detail::Accesses;
            let model = if has_model { models::model_of(&owner, &signature) } else { Model::Default };
            (owner, model)
        }
    };
    if model == Model::ArrayCopy && (kind != CallKind::Static || descriptor.parameters.len() != 5) {
        model = Model::Default;
    }
    if model == Model::Advances && is_cast_to_map_entry(class, code, index + 1) {
        model = Model::NextEntry;
    }
    let is_leaf = makes_function(&model) || models::is_leaf(&owner, &name, &descriptor.parameters);
    let is_direct = context.always_reaches_traced_code(reference, kind);
    placement.can_throw = true;
    placement.cuts = !is_leaf;
    placement.releases = !is_leaf && !is_direct && detail >= Detail::Accesses;

    let copies = matches!(model, Model::ArrayCopy | Model::Clone) && detail >= Detail::Accesses;
    let reports = copies || (detail == Detail::Flows && !is_direct);
    let holding = (detail == Detail::Flows && !is_direct)
        .then(|| Holding::of(&owner, &signature, &descriptor.parameters, kind, &model));
    if kind.has_receiver() {
        // Sources cross a call only in its parameters and its result.
        let passes_values = !descriptor.parameters.is_empty() || descriptor.result != b"V";
        let may_be_either = kind == CallKind::Virtual && !is_leaf && !is_direct;
        let decides_sources = detail == Detail::Receivers && may_be_either && passes_values;
        let probe = (reports && kind != CallKind::Constructor) || decides_sources;
        placement.operands.push((Kind::Reference, probe.then(|| receiver_probe(&model, &owner, &name, is_leaf))));
    }
    for parameter in &descriptor.parameters {
        let probe = parameter_probe(&model, placement.operands.len(), parameter).filter(|_| reports);
        placement.operands.push((Kind::of(parameter), probe));
    }
    if let Some(holding) = &holding {
        for ((_, probe), usage) in placement.operands.iter_mut().zip(&holding.operands) {
            *probe = probe.map(|probe| probe_for_holding(probe, usage));
        }
    }
    let is_result_needed = needs_result(&model, kind, &descriptor) || holding.is_some_and(|it| it.needs_result());
    let reports_result = reports && (kind == CallKind::Constructor || is_result_needed);
    let source = |is_event| if is_event { Source::Event } else { Source::None };
    let argument =
        |&(kind, probe): &(Kind, Option<Probe>)| Argument { size: kind.slots(), source: source(probe.is_some()) };
    Ok(CallSite {
        kind,
        owner,
        signature,
        arguments: placement.operands.iter().map(argument).collect(),
        result_size: Kind::of(descriptor.result).slots(),
        result: source(reports_result),
        model,
    })
}

/// An entry from a map's iterator is a view of the map.
fn is_cast_to_map_entry(class: &ClassFile, code: &Code, index: u32) -> bool {
    code.instructions.get(index as usize).is_some_and(|next| {
        matches!((next.opcode, &next.operand), (CHECKCAST, &Operand::Constant(target))
                if class.pool.class_name(target) == Ok(b"java/util/Map$Entry"))
    })
}

fn dynamic_model(context: &ClassContext, bootstrap: u16, captures: bool) -> Result<(String, Model)> {
    const INVALID: Error = Error::Invalid("a bootstrap method cannot be read");
    let pool = &context.class.pool;
    let target_of = |handle: u16| -> Result<MemberRef> {
        let Constant::MethodHandle { member, .. } = pool.get(handle) else { return Err(INVALID) };
        pool.member(member)
    };
    let (handle, arguments) = context.bootstrap_methods.get(usize::from(bootstrap)).ok_or(INVALID)?;
    let owner = dotted(target_of(*handle)?.owner);
    let model = match owner.as_str() {
        "java.lang.invoke.LambdaMetafactory" => {
            let body = target_of(*arguments.get(1).ok_or(INVALID)?)?;
            let body_signature = signature(body.name, body.descriptor);
            if body.name != b"<init>" && context.always_reaches_traced_code(body, CallKind::Virtual) {
                Model::Lambda(body_signature)
            } else if context.own_traced_method(body).is_some() {
                Model::MethodReference(body_signature)
            } else {
                Model::Reference(Box::new(models::target(dotted(body.owner), body_signature, captures)))
            }
        }
        "java.lang.runtime.ObjectMethods" => Model::ReadsFields,
        "java.lang.invoke.StringConcatFactory" | "java.lang.runtime.SwitchBootstraps" => Model::Query,
        _ => Model::Default,
    };
    Ok((owner, model))
}

fn makes_function(model: &Model) -> bool {
    matches!(model, Model::Lambda(_) | Model::MethodReference(_) | Model::Reference(_))
}

fn only_reads(model: &Model, position: usize) -> bool {
    match *model {
        Model::Query | Model::Advances | Model::Forwards | Model::ReadsFields => true,
        Model::Completes | Model::SetsEntry | Model::Gathers | Model::Awaits => position > 0,
        Model::Writes(written) => usize::from(written) != position,
        _ => false,
    }
}

fn receiver_probe(model: &Model, owner: &str, method: &str, is_leaf: bool) -> Probe {
    let is_of_function = owner.starts_with("java.util.function.");
    if (is_of_function || !owner.starts_with("java.")) && *model == Model::Default && !ENUM_METHODS.contains(&method) {
        // An untraced enum may keep state, which its own methods change.
        Probe::Object
    } else if is_leaf && only_reads(model, 0) {
        Probe::Lookup
    } else {
        // Its id tells a direct call from a callback of the same name, so it must have one.
        Probe::Argument
    }
}

fn parameter_probe(model: &Model, position: usize, parameter: &[u8]) -> Option<Probe> {
    match Kind::of(parameter) {
        // A consumer is there to be written, whatever the model.
        Kind::Reference if only_reads(model, position) && !parameter.ends_with(b"Consumer;") => Some(Probe::Lookup),
        Kind::Reference => Some(Probe::Argument),
        _ => (*model == Model::ArrayCopy).then_some(Probe::Number),
    }
}

/// An object needs an id to be held, though the call only reads it.
fn probe_for_holding(probe: Probe, usage: &OperandUse) -> Probe {
    match probe {
        _ if usage.is_unpacked && usage.depth == Depth::MembersIntoCall => Probe::ShortArray,
        _ if usage.is_unpacked => Probe::Array,
        Probe::Lookup if usage.kept != Kept::No => Probe::Argument,
        _ => probe,
    }
}

fn needs_result(model: &Model, kind: CallKind, descriptor: &MethodDescriptor) -> bool {
    use Model::*;
    Kind::of(descriptor.result) == Kind::Reference
        && match model {
            // What a terminal operation gives is no view of the stream.
            Stage => returns_stage(&text(descriptor.result)),
            // A factory's product may keep the function.
            Default => kind == CallKind::Static && descriptor.parameters.iter().any(|it| is_function(it)),
            View | Task | Clone | Composes | Exposes | Collects | Entries | NextEntry | Follows { .. } | Gathers => {
                true
            }
            AdaptsHandle => true,
            _ => makes_function(model),
        }
}
