//! Which instructions of a method produce the operands of which.

use super::body::Body;
use difa_classfile::Operand;
use difa_classfile::opcode::*;
use rustc_hash::FxHashMap;

/// The instructions that may have left a value in one slot of the stack.
pub type Producers = Vec<usize>;

/// By instruction: the slots that it takes, deepest first. A load takes all that is ever stored in its local.
pub fn operands(body: &Body) -> Vec<Vec<Producers>> {
    let mut at_targets: FxHashMap<usize, Vec<Producers>> =
        body.catches.iter().map(|it| (it.target, vec![vec![]])).collect();
    let (mut stack, mut all) = (Vec::<Producers>::new(), Vec::new());
    let mut stored = FxHashMap::<u16, Producers>::default();
    // Compilers jump backwards only with an empty stack, or one that the loop leaves alone. So one pass will do.
    for (index, op) in body.ops.iter().enumerate() {
        join(&mut stack, at_targets.remove(&index).unwrap_or_default());
        let mut taken = stack.split_off(stack.len().saturating_sub(op.pops.into()));
        taken.resize(op.pops.into(), Vec::new());
        match (op.opcode(), &op.instruction.operand) {
            (DUP..=DUP2_X2, _) => {
                let copied = usize::from(op.pushes - op.pops);
                stack.extend(taken[taken.len() - copied..].iter().chain(&taken).cloned());
            }
            (SWAP, _) => stack.extend(taken.iter().rev().cloned()),
            (ISTORE..=ASTORE, Operand::Local(local)) => stored.entry(*local).or_default().extend(&taken[0]),
            _ => stack.extend((0..op.pushes).map(|_| vec![index])),
        }
        for target in op.instruction.targets() {
            join(at_targets.entry(target as usize).or_default(), stack.clone());
        }
        if !op.instruction.falls_through() {
            stack.clear();
        }
        all.push(taken);
    }
    for (op, taken) in body.ops.iter().zip(&mut all) {
        if let (ILOAD..=ALOAD, Operand::Local(local)) = (op.opcode(), &op.instruction.operand) {
            taken.push(stored.get(local).cloned().unwrap_or_default());
        }
    }
    all
}

fn join(stack: &mut Vec<Producers>, other: Vec<Producers>) {
    stack.resize(stack.len().max(other.len()), Vec::new());
    for (slot, producers) in stack.iter_mut().zip(other) {
        slot.extend(producers);
        slot.sort_unstable();
        slot.dedup();
    }
}
