//! A method's code in a form that does not depend on its class's constant pool.

use difa_classfile::opcode::*;
use difa_classfile::{ClassFile, Code, Constant, Instruction, Kind, MethodDescriptor, Operand, Result, text};
use std::collections::BTreeSet;
use std::ops::Range;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

pub struct Body {
    pub ops: Vec<Op>,
    pub catches: Vec<Catch>,
}

pub struct Op {
    pub instruction: Instruction,
    /// Of the opcode and the constants. Locals and targets are left out.
    pub key: u64,
    /// The offset of its block.
    pub block: u16,
    /// The field or method that it names. For `invokedynamic`, the methods that it makes handles of.
    pub members: Vec<Member>,
    /// Every class that it names, and every string that could name one.
    pub classes: Vec<String>,
    /// In slots.
    pub pops: u16,
    pub pushes: u16,
    /// Whether the stack is empty before it.
    pub starts_statement: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Member {
    pub owner: String,
    /// A field's name, or a method's name and descriptor.
    pub signature: String,
}

pub struct Catch {
    pub range: Range<usize>,
    pub target: usize,
    /// Empty for any.
    pub class: String,
}

impl Member {
    pub fn name(&self) -> &str {
        name_of(&self.signature)
    }
}

pub fn name_of(signature: &str) -> &str {
    signature.split('(').next().unwrap_or_default()
}

impl Op {
    pub fn opcode(&self) -> u8 {
        self.instruction.opcode
    }

    pub fn is_call(&self) -> bool {
        (INVOKEVIRTUAL..=INVOKEDYNAMIC).contains(&self.opcode())
    }

    /// The field, if this has the opcode.
    pub fn field(&self, opcode: u8) -> Option<&Member> {
        self.members.first().filter(|_| self.opcode() == opcode)
    }
}

impl Body {
    pub fn of(class: &ClassFile, code: &Code, bootstrap_methods: &[(u16, Vec<u16>)]) -> Result<Self> {
        let catch = |handler: &difa_classfile::Handler| Catch {
            range: handler.start as usize..handler.end as usize,
            target: handler.target as usize,
            class: class.pool.class_name(handler.catch_type).map(element_class).unwrap_or_default(),
        };
        let ops = code.instructions.iter().map(|instruction| op(class, instruction, bootstrap_methods));
        let mut body = Self { ops: ops.collect::<Result<_>>()?, catches: code.handlers.iter().map(catch).collect() };
        body.mark_statements();
        Ok(body)
    }

    /// What a class without a static initialiser does instead.
    pub fn empty() -> Self {
        let instruction = Instruction { offset: 0, opcode: RETURN, operand: Operand::None };
        let (members, classes, key) = (Vec::new(), Vec::new(), xxh3_64(&[RETURN]));
        let only = Op { instruction, key, block: 0, members, classes, pops: 0, pushes: 0, starts_statement: true };
        Self { ops: vec![only], catches: Vec::new() }
    }

    /// `starts` has the offsets of the blocks.
    pub fn set_blocks(&mut self, starts: &BTreeSet<u16>) {
        for op in &mut self.ops {
            op.block = starts.range(..=op.instruction.offset).next_back().copied().unwrap_or_default();
        }
    }

    /// From `start` until the stack is empty again, or to a jump.
    pub fn statement(&self, start: usize) -> Range<usize> {
        let ends = |&index: &usize| {
            let previous = &self.ops[index - 1].instruction;
            self.ops[index].starts_statement || previous.targets().next().is_some() || !previous.falls_through()
        };
        start..(start + 1..self.ops.len()).find(ends).unwrap_or(self.ops.len())
    }

    pub fn statements(&self) -> impl Iterator<Item = Range<usize>> {
        let next = |last: &Range<usize>| (last.end < self.ops.len()).then(|| self.statement(last.end));
        std::iter::successors(Some(self.statement(0)), next)
    }

    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let instruction = &self.ops[index].instruction;
        let next = (instruction.falls_through() && index + 1 < self.ops.len()).then_some(index + 1);
        instruction.targets().map(|target| target as usize).chain(next)
    }

    fn mark_statements(&mut self) {
        let mut pending: Vec<_> = self.catches.iter().map(|catch| (catch.target, 1)).chain([(0, 0u16)]).collect();
        let mut seen = vec![false; self.ops.len()];
        while let Some((index, depth)) = pending.pop() {
            if !std::mem::replace(&mut seen[index], true) {
                let op = &mut self.ops[index];
                op.starts_statement = depth == 0;
                let after = depth.saturating_sub(op.pops).saturating_add(op.pushes);
                pending.extend(self.successors(index).map(|next| (next, after)));
            }
        }
    }
}

fn op(class: &ClassFile, instruction: &Instruction, bootstrap_methods: &[(u16, Vec<u16>)]) -> Result<Op> {
    let (mut key, mut pending) = (Xxh3::new(), Vec::new());
    key.update(&[instruction.opcode]);
    match instruction.operand {
        Operand::Immediate(value) | Operand::Increment { by: value, .. } => key.update(&value.to_le_bytes()),
        Operand::Constant(index) => pending.push(index),
        Operand::MultiArray { class, dimensions } => {
            key.update(&[dimensions]);
            pending.push(class);
        }
        _ => {}
    }
    let descriptor = pending.first().and_then(|&index| class.pool.member(index).ok()).map(|member| member.descriptor);
    let (mut members, mut classes, mut dynamics) = (Vec::new(), Vec::new(), BTreeSet::new());
    while let Some(index) = pending.pop() {
        match class.pool.get(index) {
            Constant::Unusable => {}
            Constant::Utf8(bytes) => key.update(&xxh3_64(bytes).to_le_bytes()),
            Constant::Number { tag, bytes } => key.update(&[&[tag], bytes].concat()),
            Constant::Named { tag, text } => {
                key.update(&[tag]);
                classes.push(element_class(class.pool.utf8(text)?));
                pending.push(text);
            }
            Constant::Member { class: owner, name_and_type, .. } => {
                let member = class.pool.member(index)?;
                let descriptor = if member.descriptor.starts_with(b"(") { member.descriptor } else { b"" };
                let signature = [text(member.name), text(descriptor)].concat();
                members.push(Member { owner: element_class(member.owner), signature });
                pending.extend([owner, name_and_type]);
            }
            Constant::NameAndType { name, descriptor } => {
                // Else a malformed pool could lead round in a circle.
                [name, descriptor].into_iter().try_for_each(|index| class.pool.utf8(index).map(drop))?;
                pending.extend([name, descriptor]);
            }
            Constant::MethodHandle { kind, member } => {
                key.update(&[kind]);
                class.pool.member(member)?;
                pending.push(member);
            }
            Constant::Dynamic { .. } if !dynamics.insert(index) => {}
            Constant::Dynamic { bootstrap, name_and_type, .. } => {
                let (handle, arguments) = bootstrap_methods.get(usize::from(bootstrap)).cloned().unwrap_or_default();
                pending.extend(arguments.into_iter().chain([handle, name_and_type]));
            }
        }
    }
    let (pops, pushes) = effect(instruction, descriptor.unwrap_or_default())?;
    let instruction = instruction.clone();
    Ok(Op { instruction, key: key.digest(), block: 0, members, classes, pops, pushes, starts_statement: false })
}

/// The slots that an instruction takes from the stack and leaves on it (JVMS 6.5).
fn effect(instruction: &Instruction, descriptor: &[u8]) -> Result<(u16, u16)> {
    let slots = |descriptor: &[u8]| u16::from(Kind::of(descriptor).slots());
    // Typed families run int, long, float, double, and then types of one slot.
    let width = |first: u8| if matches!(instruction.opcode - first, 1 | 3) { 2 } else { 1 };
    Ok(match instruction.opcode {
        LDC | NEW | JSR => (0, 1),
        LDC2_W => (0, 2),
        ILOAD..=ALOAD => (0, width(ILOAD)),
        IALOAD..=SALOAD => (2, width(IALOAD)),
        ISTORE..=ASTORE => (width(ISTORE), 0),
        IASTORE..=SASTORE => (2 + width(IASTORE), 0),
        IRETURN..=ARETURN => (width(IRETURN), 0),
        POP | IFEQ..=IFLE | TABLESWITCH | LOOKUPSWITCH | ATHROW | MONITORENTER | MONITOREXIT | IFNULL | IFNONNULL => {
            (1, 0)
        }
        POP2 | IF_ICMPEQ..=IF_ACMPNE => (2, 0),
        DUP..=DUP_X2 => (u16::from(instruction.opcode - DUP) + 1, u16::from(instruction.opcode - DUP) + 2),
        DUP2..=DUP2_X2 => (u16::from(instruction.opcode - DUP2) + 2, u16::from(instruction.opcode - DUP2) + 4),
        SWAP => (2, 2),
        GETSTATIC => (0, slots(descriptor)),
        PUTSTATIC => (slots(descriptor), 0),
        GETFIELD => (1, slots(descriptor)),
        PUTFIELD => (1 + slots(descriptor), 0),
        INVOKEVIRTUAL..=INVOKEDYNAMIC => {
            let method = MethodDescriptor::parse(descriptor)?;
            let receiver = u16::from(![INVOKESTATIC, INVOKEDYNAMIC].contains(&instruction.opcode));
            (receiver + method.parameters.into_iter().map(slots).sum::<u16>(), slots(method.result))
        }
        NEWARRAY | ANEWARRAY | ARRAYLENGTH | CHECKCAST | INSTANCEOF => (1, 1),
        other => match instruction.operand {
            Operand::MultiArray { dimensions, .. } => (dimensions.into(), 1),
            _ => arithmetic_effect(other).map_or((0, 0), |(pops, pushes)| (pops.into(), pushes.into())),
        },
    })
}

/// `a/b/C`, `La/b/C;` and `[[La/b/C;` as `a.b.C`.
pub fn element_class(name: &[u8]) -> String {
    let name = text(name);
    let in_descriptor = name.trim_start_matches('[').strip_prefix('L').and_then(|name| name.strip_suffix(';'));
    in_descriptor.unwrap_or(&name).replace('/', ".")
}
