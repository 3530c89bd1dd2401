//! A method's basic blocks, as docs/profiles.md defines them.

use difa_classfile::opcode::{GOTO, JSR, RET};
use difa_classfile::{Code, Operand};
use difa_model::{BlockEnd, BlockInfo};

/// Whether each instruction starts a block.
pub fn starts(code: &Code) -> Vec<bool> {
    let mut starts = vec![false; code.instructions.len() + 1];
    starts[0] = true;
    code.handlers.iter().for_each(|handler| starts[handler.target as usize] = true);
    for (index, instruction) in code.instructions.iter().enumerate() {
        starts[index + 1] |= !instruction.falls_through();
        for target in instruction.targets() {
            starts[target as usize] = true;
            starts[index + 1] = true;
        }
    }
    starts.pop();
    starts
}

pub fn describe(code: &Code) -> Vec<BlockInfo> {
    let (starts, lines) = (starts(code), code.line_of_each());
    let offset = |index: u32| code.instructions.get(index as usize).map(|instruction| instruction.offset);
    let returns = subroutine_returns(code);
    let mut blocks = Vec::new();
    let mut first = 0;
    for (step, last) in (0u32..).zip(&code.instructions) {
        let index = step as usize;
        if starts.get(index + 1) == Some(&false) {
            continue;
        }
        let next = offset(step + 1);
        let targets = || distinct(last.targets()).into_iter().filter_map(offset).collect::<Vec<_>>();
        let end = match (&last.operand, last.opcode, next) {
            (Operand::Switch(_), ..) => BlockEnd::Switch(targets()),
            (_, GOTO | JSR, _) => BlockEnd::Jump(targets()),
            (_, RET, _) => {
                let sites = returns.iter().filter(|(ret, _)| *ret == step);
                BlockEnd::Jump(sites.filter_map(|&(_, site)| offset(site)).collect())
            }
            (Operand::Jump(_), _, Some(not_taken)) => BlockEnd::Conditional { taken: targets()[0], not_taken },
            (.., Some(next)) if last.falls_through() => BlockEnd::Jump(vec![next]),
            _ => BlockEnd::Exit,
        };
        let mut lines: Vec<_> = lines[first..=index].iter().flatten().copied().collect();
        lines.dedup();
        blocks.push(BlockInfo { offset: code.instructions[first].offset, lines, end });
        first = index + 1;
    }
    blocks
}

/// In order of first appearance.
pub fn distinct(targets: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut seen = rustc_hash::FxHashSet::default();
    targets.filter(|&target| seen.insert(target)).collect()
}

/// Each `ret` with each instruction that it can return to: those after the `jsr`s of the subroutine that reaches it.
fn subroutine_returns(code: &Code) -> Vec<(u32, u32)> {
    let calls = || (0u32..).zip(&code.instructions).filter(|(_, instruction)| instruction.opcode == JSR);
    let mut returns = Vec::new();
    for entry in distinct(calls().flat_map(|(_, call)| call.targets())) {
        // A subroutine starts by storing its return address, and its own `ret` names that local.
        let address = &code.instructions[entry as usize].operand;
        let mut seen = vec![false; code.instructions.len()];
        let mut pending = vec![entry];
        while let Some(index) = pending.pop() {
            let Some(instruction) = code.instructions.get(index as usize) else { continue };
            if std::mem::replace(&mut seen[index as usize], true) {
                continue;
            }
            match instruction.opcode {
                RET if instruction.operand == *address || !matches!(address, Operand::Local(_)) => {
                    let own_calls = calls().filter(|(_, call)| call.operand == Operand::Jump(entry));
                    returns.extend(own_calls.map(|(call, _)| (index, call + 1)));
                }
                JSR => pending.push(index + 1),
                _ => pending.extend(instruction.targets().chain(instruction.falls_through().then_some(index + 1))),
            }
            let inner_handlers = code.handlers.iter().filter(|handler| handler.start == index && index > entry);
            pending.extend(inner_handlers.map(|handler| handler.target));
        }
    }
    returns
}
