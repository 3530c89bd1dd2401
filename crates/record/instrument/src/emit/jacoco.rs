//! Finds a method's own instructions in what JaCoCo made of it.
//!
//! JaCoCo names a class by a checksum of its bytes, so it must go first. It adds a prologue that stores an array in a
//! local, and probes of the form `aload; push; iconst_1; bastore`. To put one on a jump, it inverts the condition or
//! redirects the switch, and adds a `goto` straight after. We plan the original, so profiles do not change.

use crate::emit::probed_code::{Alignment, ProbedCode};
use crate::structure::blocks::distinct;
use difa_classfile::opcode::*;
use difa_classfile::{ClassFile, Code, Error, Instruction, Member, Operand, Result};

const PROBE_INSTRUCTIONS: u32 = 4;

pub fn has_jacoco_probes(class: &ClassFile) -> bool {
    // An interface whose only code is its initialiser gets no method, and asks JaCoCo's runtime directly.
    let is_runtime = |index| {
        class.pool.member(index).is_ok_and(|member| match (member.owner, member.name) {
            (b"java/lang/$JaCoCo", _) | (_, b"$jacocoAccess") => true,
            (owner, name) => name == b"getProbes" && owner.starts_with(b"org/jacoco/agent/rt/"),
        })
    };
    class.methods.iter().any(|method| method.name == b"$jacocoInit") || (1..class.pool.count()).any(is_runtime)
}

/// `codes` are those of `class`, which is JaCoCo's version of the class that has `method` and `original`.
pub fn find_in<'c, 'a>(
    method: &Member,
    original: &Code,
    class: &'c ClassFile<'a>,
    codes: &'c [Option<Code<'a>>],
) -> Result<ProbedCode<'c, 'a>> {
    let find = || {
        let is_same = |own: &Member| (own.name, own.descriptor) == (method.name, method.descriptor);
        let method = class.methods.iter().position(is_same)?;
        let code = codes[method].as_ref()?;
        let probed =
            ProbedCode { class, method, code, alignment: Some(align(&original.instructions, &code.instructions)?) };
        has_same_graph(&probed, original).then_some(probed)
    };
    find().ok_or(Error::Unsupported("JaCoCo or another agent has restructured it"))
}

fn align(original: &[Instruction], rewritten: &[Instruction]) -> Option<Alignment> {
    let (prologue_end, store) = (0u32..).zip(rewritten).find(|(_, instruction)| instruction.opcode == ASTORE)?;
    let (mut rest, mut index) = (Vec::new(), prologue_end + 1);
    while let Some(instruction) = rewritten.get(index as usize) {
        let is_probe = instruction.opcode == ALOAD && instruction.operand == store.operand;
        rest.extend((!is_probe).then_some((index, instruction)));
        index += if is_probe { PROBE_INSTRUCTIONS } else { 1 };
    }

    let mut alignment = Alignment { steps: vec![None; rewritten.len()], ..Alignment::default() };
    let mut rest = &rest[..];
    for (step, own) in (0u32..).zip(original) {
        let (&(index, found), later) = rest.split_first()?;
        alignment.steps[index as usize] = Some(step);
        let mut added_gotos = 0;
        if own.opcode != GOTO && own.targets().next().is_some() {
            let own_gotos = original[step as usize + 1..].iter().take_while(|next| next.opcode == GOTO).count();
            added_gotos = later.iter().take_while(|(_, next)| next.opcode == GOTO).count().checked_sub(own_gotos)?;
        }
        match (&own.operand, &found.operand) {
            (Operand::Jump(_), Operand::Jump(_)) if added_gotos == 1 => drop(alignment.inverted.insert(index)),
            _ if own.opcode != found.opcode => return None,
            (&Operand::Local(from), &Operand::Local(to)) => drop(alignment.slots.insert(from, to)),
            _ => {}
        }
        rest = &later[added_gotos..];
    }
    rest.is_empty().then_some(alignment)
}

fn has_same_graph(probed: &ProbedCode, original: &Code) -> bool {
    let jumps_alike = |(index, found): (u32, &Instruction)| {
        let Some(step) = probed.step(index) else { return true };
        let own = distinct(original.instructions[step as usize].targets());
        let reached = distinct(found.targets()).into_iter().map(|target| probed.step_reached_from(target));
        if probed.is_inverted(index) {
            own == [probed.step_reached_from(index + 1)] && reached.eq([step + 1])
        } else {
            reached.eq(own)
        }
    };
    let handlers = probed.code.handlers.iter().map(|handler| probed.step_reached_from(handler.target));
    (0..).zip(&probed.code.instructions).all(jumps_alike)
        && handlers.eq(original.handlers.iter().map(|handler| handler.target))
}
