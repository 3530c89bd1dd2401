//! The code that takes a method's probes: its own, or what another agent made of it.

use difa_classfile::opcode::GOTO;
use difa_classfile::{ClassFile, Code, Error, Frame, Operand, Result};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct ProbedCode<'c, 'a> {
    pub class: &'c ClassFile<'a>,
    pub method: usize,
    pub code: &'c Code<'a>,
    /// `None` if this is the very code that was planned.
    pub alignment: Option<Alignment>,
}

#[derive(Default)]
pub struct Alignment {
    /// By instruction; `None` for the other agent's own.
    pub steps: Vec<Option<u32>>,
    /// The conditional jumps whose two ways were swapped.
    pub inverted: FxHashSet<u32>,
    /// Where the plan's locals have moved to.
    pub slots: FxHashMap<u16, u16>,
}

impl ProbedCode<'_, '_> {
    /// By instruction. `None` if the JVM verifies the method without frames.
    pub fn frames(&self, initial: &Frame) -> Result<Option<Vec<Option<Frame>>>> {
        let code = self.code;
        if code.max_locals > u16::MAX - 1024 {
            return Err(Error::TooLarge("it has no room for more locals"));
        }
        let frames = code.frames(initial)?;
        // Version 50 may leave its frames out, and is then verified as older versions are (JVMS 4.10).
        let mut targets =
            code.instructions.iter().flat_map(|jump| jump.targets()).chain(code.handlers.iter().map(|h| h.target));
        Ok((self.class.major_version >= 50 && targets.all(|target| frames[target as usize].is_some()))
            .then_some(frames))
    }

    pub fn step(&self, index: u32) -> Option<u32> {
        self.alignment.as_ref().map_or(Some(index), |alignment| alignment.steps[index as usize])
    }

    /// The first step to run from an instruction on, or `u32::MAX` if there is none.
    pub fn step_reached_from(&self, mut index: u32) -> u32 {
        for _ in &self.code.instructions {
            let Some(instruction) = self.code.instructions.get(index as usize) else { break };
            index = match (self.step(index), instruction.opcode, &instruction.operand) {
                (Some(step), ..) => return step,
                (None, GOTO, &Operand::Jump(target)) => target,
                _ => index + 1,
            };
        }
        u32::MAX
    }

    pub fn is_inverted(&self, index: u32) -> bool {
        self.alignment.as_ref().is_some_and(|alignment| alignment.inverted.contains(&index))
    }

    pub fn slot(&self, planned: u16) -> u16 {
        self.alignment.as_ref().and_then(|alignment| alignment.slots.get(&planned).copied()).unwrap_or(planned)
    }
}
