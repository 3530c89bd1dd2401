//! What each instruction does to histories, before anything is known of its operands.

mod calls;

use crate::plan::context::ClassContext;
use crate::plan::placement::{Placement, Probe};
use crate::structure::blocks;
use az::StrictAs;
use difa_classfile::opcode::*;
use difa_classfile::{Code, Constant, Error, Kind, Operand, Result, text};
use difa_trace::{CallSite, Detail, Operation, Source};

pub struct Translator<'x, 'c, 'a> {
    pub context: &'x mut ClassContext<'c, 'a>,
    pub code: &'x Code<'a>,
    /// Slot 0 holds `this` from start to end.
    pub keeps_this: bool,
    /// Untraced code may call the method, and look into what it returns.
    pub is_function: bool,
    pub returns_future: bool,
    pub variables: Vec<String>,
    pub calls: Vec<CallSite>,
}

impl Translator<'_, '_, '_> {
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
        Ok(Some(index.strict_as()))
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
            (INVOKEVIRTUAL..=INVOKEDYNAMIC, &Operand::Constant(method)) => {
                self.calls.push(calls::call_site(self.context, self.code, index, method, &mut placement)?);
                Operation::Call((self.calls.len() - 1).strict_as())
            }
            (GOTO, &Operand::Jump(target)) => Operation::Goto(target),
            (JSR, &Operand::Jump(target)) => Operation::Jsr(target),
            (RET, _) => Operation::Ret,
            (_, &Operand::Jump(target)) => {
                Operation::Branch { pops: if matches!(opcode, IF_ICMPEQ..=IF_ACMPNE) { 2 } else { 1 }, target }
            }
            (_, Operand::Switch(_)) => Operation::Switch(blocks::distinct(instruction.targets()).into()),
            (RETURN, _) => Operation::Return { size: 0 },
            (ARETURN, _) if self.context.detail == Detail::Flows && (self.is_function || self.returns_future) => {
                let probe = if self.returns_future { Probe::Object } else { Probe::Lookup };
                placement.operands = vec![(Kind::Reference, Some(probe))];
                Operation::ReturnObject { is_future: self.returns_future }
            }
            (IRETURN..=ARETURN, _) => Operation::Return { size: size(IRETURN) },
            (ATHROW, _) => {
                if self.context.detail >= Detail::Receivers {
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
        placement.releases = has_accesses && self.context.is_volatile(field) != Some(false);
        Ok(Operation::PutField { field, size: kind.slots(), object, is_early: placement.releases })
    }
}
