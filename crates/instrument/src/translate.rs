//! What each instruction does to histories, before anything is known of its operands.

use crate::planner::{ClassContext, Placement, Probe};
use crate::{blocks, dotted, models, signature};
use difa_classfile::opcode::*;
use difa_classfile::{Code, Constant, Error, Kind, MemberRef, MethodDescriptor, Operand, Result, access, text};
use difa_trace::{Argument, CallKind, CallSite, Detail, Model, Operation, Source};

pub struct Translator<'x, 'c, 'a> {
    pub context: &'x mut ClassContext<'c, 'a>,
    pub code: &'x Code<'a>,
    /// Slot 0 holds `this` from start to end.
    pub keeps_this: bool,
    pub variables: Vec<String>,
    pub calls: Vec<CallSite>,
}

impl<'a> Translator<'_, '_, 'a> {
    /// The variable in `slot`, by the name that it has at the first of `instructions` where it has one.
    pub fn variable(&mut self, slot: u16, instructions: &[u32]) -> Result<Option<u32>> {
        if slot == 0 && self.keeps_this {
            return Ok(None);
        }
        let in_scope =
            |at| self.code.variables.iter().find(|local| local.slot == slot && (local.start..local.end).contains(at));
        let name = match instructions.iter().find_map(in_scope) {
            Some(local) => text(self.context.class.pool.utf8(local.name)?),
            None => slot.to_string().into(),
        };
        let index = self.variables.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.variables.push(name.into());
            self.variables.len() - 1
        });
        Ok(Some(index as u32))
    }

    pub fn translate(&mut self, index: u32) -> Result<(Operation, Placement)> {
        let instruction = &self.code.instructions[index as usize];
        let opcode = instruction.opcode;
        let has_accesses = self.context.detail >= Detail::Accesses;
        // Typed families run int, long, float, double, reference, and then for arrays byte, char and short.
        let size = |first: u8| if matches!(opcode - first, 1 | 3) { 2 } else { 1 };
        let mut placement = Placement::default();
        let mut fallible = |pops, pushes| {
            placement.can_throw = true;
            Operation::Compute { pops, pushes }
        };
        let operation = match (opcode, &instruction.operand) {
            (NOP, _) => Operation::Discard(0),
            (POP | POP2, _) => Operation::Discard(opcode - POP + 1),
            (DUP..=DUP2_X2, _) => Operation::Duplicate { copied: (opcode - DUP) / 3 + 1, skipped: (opcode - DUP) % 3 },
            (SWAP, _) => Operation::Swap,
            (ILOAD..=ALOAD, &Operand::Local(slot)) => {
                Operation::Load { slot, size: size(ILOAD), variable: self.variable(slot, &[index])? }
            }
            (ISTORE..=ASTORE, &Operand::Local(slot)) => {
                Operation::Store { slot, size: size(ISTORE), variable: self.variable(slot, &[index + 1, index])? }
            }
            (IINC, &Operand::Increment { local, .. }) => {
                Operation::Increment { slot: local, variable: self.variable(local, &[index + 1, index])? }
            }
            (LDC | LDC2_W, &Operand::Constant(constant)) => {
                let pushes = if opcode == LDC { 1 } else { 2 };
                match self.context.class.pool.get(constant) {
                    Constant::Number { .. } | Constant::Named { tag: 8, .. } => Operation::Compute { pops: 0, pushes },
                    _ => fallible(0, pushes),
                }
            }
            (IDIV | IREM, _) => fallible(2, 1),
            (LDIV | LREM, _) => fallible(4, 2),
            (NEWARRAY | ANEWARRAY | ARRAYLENGTH | CHECKCAST | INSTANCEOF, _) => fallible(1, 1),
            (MULTIANEWARRAY, &Operand::MultiArray { dimensions, .. }) => fallible(dimensions, 1),
            (MONITORENTER, _) => fallible(1, 0),
            (MONITOREXIT, _) => {
                let operation = fallible(1, 0);
                // A probe that overflowed the stack in a handler that covers itself would loop for ever.
                let loops = self.code.handlers.iter().any(|range| range.covers(index) && range.covers(range.target));
                placement.releases = has_accesses && !loops;
                operation
            }
            (NEW, &Operand::Constant(class)) => {
                let operation = fallible(0, 1);
                placement.cuts = has_accesses && self.may_initialise(self.context.class.pool.class_name(class)?);
                operation
            }
            (IALOAD..=SALOAD, _) => {
                placement.can_throw = true;
                Operation::LoadElement { size: size(IALOAD) }
            }
            (IASTORE..=SASTORE, _) => {
                placement.can_throw = true;
                Operation::StoreElement { size: size(IASTORE) }
            }
            (GETSTATIC..=PUTFIELD, &Operand::Constant(field)) => self.field_access(opcode, field, &mut placement)?,
            (INVOKEVIRTUAL..=INVOKEDYNAMIC, &Operand::Constant(method)) => self.call(index, method, &mut placement)?,
            (GOTO, &Operand::Jump(target)) => Operation::Goto(target),
            (JSR, &Operand::Jump(target)) => Operation::Jsr(target),
            (RET, _) => Operation::Ret,
            (_, &Operand::Jump(target)) => {
                Operation::Branch { pops: if matches!(opcode, IF_ICMPEQ..=IF_ACMPNE) { 2 } else { 1 }, target }
            }
            (_, Operand::Switch(_)) => Operation::Switch(blocks::distinct(instruction.targets()).into()),
            (RETURN, _) => Operation::Return { size: 0 },
            (IRETURN..=ARETURN, _) => Operation::Return { size: size(IRETURN) },
            (ATHROW, _) => {
                if self.context.detail == Detail::Flows {
                    placement.operands = vec![(Kind::Reference, Some(Probe::Presence))];
                }
                Operation::Throw
            }
            _ => {
                let (pops, pushes) = arithmetic_effect(opcode).ok_or(Error::Invalid("unknown opcode"))?;
                Operation::Compute { pops, pushes }
            }
        };
        Ok((operation, placement))
    }

    /// A static initialiser that is traced must find the instructions before it already replayed.
    fn may_initialise(&self, class: &[u8]) -> bool {
        class != self.context.class.name && !class.starts_with(b"java/")
    }

    fn field_access(&mut self, opcode: u8, constant: u16, placement: &mut Placement) -> Result<Operation> {
        let class = self.context.class;
        let reference = class.pool.member(constant)?;
        let (field, declared_access) = self.context.field(constant, reference);
        let kind = Kind::of(reference.descriptor);
        let is_static = matches!(opcode, GETSTATIC | PUTSTATIC);
        let object = if is_static { Source::None } else { Source::Event };
        let has_accesses = self.context.detail >= Detail::Accesses;
        placement.can_throw = true;
        placement.cuts =
            has_accesses && is_static && declared_access.is_none() && !reference.owner.starts_with(b"java/");
        if has_accesses && !is_static {
            placement.operands.push((Kind::Reference, Some(Probe::Object)));
        }
        if matches!(opcode, GETSTATIC | GETFIELD) {
            return Ok(Operation::GetField { field, size: kind.slots(), object });
        }
        placement.operands.push((kind, None));
        // Another class's field may be volatile, and we never load a class to find out.
        placement.releases = has_accesses && declared_access.is_none_or(|flags| flags & access::VOLATILE != 0);
        Ok(Operation::PutField { field, size: kind.slots(), object, is_early: placement.releases })
    }

    fn call(&mut self, index: u32, constant: u16, placement: &mut Placement) -> Result<Operation> {
        let (class, detail) = (self.context.class, self.context.detail);
        let reference = class.pool.member(constant)?;
        let descriptor = MethodDescriptor::parse(reference.descriptor)?;
        let kind = match self.code.instructions[index as usize].opcode {
            INVOKESTATIC => CallKind::Static,
            INVOKEDYNAMIC => CallKind::Dynamic,
            INVOKESPECIAL if reference.name == b"<init>" => CallKind::Constructor,
            INVOKESPECIAL => CallKind::Special,
            _ => CallKind::Virtual,
        };
        let name = text(reference.name);
        let (owner, mut model) = match class.pool.get(constant) {
            Constant::Dynamic { bootstrap, .. } => self.dynamic_model(bootstrap)?,
            _ => {
                let owner = dotted(reference.owner);
                let model = if detail >= Detail::Accesses { models::model_of(&owner, &name) } else { Model::Default };
                (owner, model)
            }
        };
        if model == Model::ArrayCopy && (kind != CallKind::Static || descriptor.parameters.len() != 5) {
            model = Model::Default;
        }
        if model == Model::Advances && self.is_cast_to_map_entry(index + 1) {
            model = Model::Stage;
        }
        let makes_function = matches!(model, Model::Lambda(_) | Model::MethodReference(_));
        let is_leaf = makes_function || models::is_leaf(&owner, &name, &descriptor.parameters);
        let is_direct = self.context.always_reaches_traced_code(reference, kind);
        placement.can_throw = true;
        placement.cuts = !is_leaf;
        placement.releases = !is_leaf && !is_direct && detail >= Detail::Accesses;

        let copies = matches!(model, Model::ArrayCopy | Model::Clone) && detail >= Detail::Accesses;
        let reports = copies || (detail == Detail::Flows && !is_direct);
        let receiver = kind.has_receiver().then_some(Kind::Reference);
        let kinds = receiver.into_iter().chain(descriptor.parameters.iter().map(|parameter| Kind::of(parameter)));
        for (position, operand) in kinds.enumerate() {
            let is_only_read = match model {
                Model::Query | Model::Advances | Model::Forwards | Model::ReadsFields => true,
                Model::Writes(written) => usize::from(written) != position,
                _ => false,
            };
            let probe = match operand {
                _ if !reports || (position == 0 && kind == CallKind::Constructor) => None,
                // The receiver's id tells a direct call from a callback of the same name, so it must have one.
                Kind::Reference if is_only_read && (position > 0 || is_leaf || receiver.is_none()) => {
                    Some(Probe::Lookup)
                }
                Kind::Reference => Some(Probe::Argument),
                _ => (model == Model::ArrayCopy).then_some(Probe::Number),
            };
            placement.operands.push((operand, probe));
        }
        let result = Kind::of(descriptor.result);
        let links_result = makes_function || matches!(model, Model::View | Model::Stage | Model::Task | Model::Clone);
        let reports_result = reports && (kind == CallKind::Constructor || (links_result && result == Kind::Reference));
        let source = |is_event| if is_event { Source::Event } else { Source::None };
        let argument =
            |&(kind, probe): &(Kind, Option<Probe>)| Argument { size: kind.slots(), source: source(probe.is_some()) };
        self.calls.push(CallSite {
            kind,
            owner,
            signature: signature(reference.name, reference.descriptor),
            arguments: placement.operands.iter().map(argument).collect(),
            result_size: result.slots(),
            result: source(reports_result),
            model,
        });
        Ok(Operation::Call(self.calls.len() as u32 - 1))
    }

    /// An entry from a map's iterator is a view of the map.
    fn is_cast_to_map_entry(&self, index: u32) -> bool {
        self.code.instructions.get(index as usize).is_some_and(|next| {
            matches!((next.opcode, &next.operand), (CHECKCAST, &Operand::Constant(class))
                if self.context.class.pool.class_name(class) == Ok(b"java/util/Map$Entry"))
        })
    }

    fn dynamic_model(&self, bootstrap: u16) -> Result<(String, Model)> {
        const INVALID: Error = Error::Invalid("a bootstrap method cannot be read");
        let pool = &self.context.class.pool;
        let target_of = |handle: u16| -> Result<MemberRef<'a>> {
            let Constant::MethodHandle { member, .. } = pool.get(handle) else { return Err(INVALID) };
            pool.member(member)
        };
        let (handle, arguments) = self.context.bootstrap_methods.get(usize::from(bootstrap)).ok_or(INVALID)?;
        let owner = dotted(target_of(*handle)?.owner);
        let model = match owner.as_str() {
            "java.lang.invoke.LambdaMetafactory" => {
                let body = target_of(*arguments.get(1).ok_or(INVALID)?)?;
                let body_signature = signature(body.name, body.descriptor);
                if body.name != b"<init>" && self.context.always_reaches_traced_code(body, CallKind::Virtual) {
                    Model::Lambda(body_signature)
                } else {
                    Model::MethodReference(body_signature)
                }
            }
            "java.lang.runtime.ObjectMethods" => Model::ReadsFields,
            "java.lang.invoke.StringConcatFactory" | "java.lang.runtime.SwitchBootstraps" => Model::Query,
            _ => Model::Default,
        };
        Ok((owner, model))
    }
}
