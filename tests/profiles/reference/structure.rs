//! A method's names, blocks and post-dominators, straight from their definitions.

use difa_classfile::{ClassFile, Code, Member, text};
use std::collections::{BTreeMap, BTreeSet};

pub struct Method<'c> {
    pub class: &'c ClassFile<'c>,
    pub member: &'c Member<'c>,
    pub code: Code<'c>,
    pub name: String,
    lines: Vec<Option<u16>>,
    /// By the first instruction of each block: the blocks that post-dominate it, itself included.
    post_dominators: BTreeMap<u32, BTreeSet<u32>>,
}

pub fn dotted(name: &[u8]) -> String {
    text(name).replace('/', ".")
}

impl<'c> Method<'c> {
    pub fn new(class: &'c ClassFile<'c>, member: &'c Member<'c>) -> Self {
        let code = Code::of(class, member).unwrap().unwrap();
        let mut starts: BTreeSet<u32> = code.handlers.iter().map(|handler| handler.target).chain([0]).collect();
        for (index, instruction) in (0..).zip(&code.instructions) {
            starts.extend(instruction.targets());
            if instruction.targets().count() > 0 || !instruction.falls_through() {
                starts.insert(index + 1);
            }
        }
        let end = u32::try_from(code.instructions.len()).unwrap();
        starts.remove(&end);
        let mut post_dominators: BTreeMap<_, _> = starts.iter().map(|&block| (block, starts.clone())).collect();
        loop {
            let before = post_dominators.clone();
            for &block in starts.iter().rev() {
                let next = starts.range(block + 1..).next().copied().unwrap_or(end);
                let last = &code.instructions[next as usize - 1];
                let successors = last.targets().chain(last.falls_through().then_some(next));
                let common = successors.map(|next| post_dominators[&next].clone()).reduce(|a, b| &a & &b);
                post_dominators.insert(block, &common.unwrap_or_default() | &BTreeSet::from([block]));
            }
            if before == post_dominators {
                let name = format!("{}.{}{}", dotted(class.name), text(member.name), text(member.descriptor));
                return Self { class, member, lines: code.line_of_each(), code, name, post_dominators };
            }
        }
    }

    pub fn block_of(&self, instruction: u32) -> u32 {
        *self.post_dominators.range(..=instruction).next_back().unwrap().0
    }

    pub fn post_dominates(&self, later: u32, block: u32) -> bool {
        self.post_dominators[&block].contains(&later)
    }

    pub fn block_name(&self, block: u32) -> String {
        format!("{}@{}", self.name, self.code.instructions[block as usize].offset)
    }

    pub fn statement(&self, instruction: u32) -> String {
        format!("{}:{}", self.name, self.lines[instruction as usize].unwrap())
    }

    /// `None` for `this`.
    pub fn variable(&self, slot: u16, instructions: &[u32]) -> Option<String> {
        let in_scope =
            |at| self.code.variables.iter().find(|local| local.slot == slot && (local.start..local.end).contains(at));
        let name = instructions.iter().find_map(in_scope).map(|local| text(self.class.pool.utf8(local.name).unwrap()));
        (slot > 0 || self.member.is_static())
            .then(|| format!("{}#{}", self.name, name.unwrap_or(slot.to_string().into())))
    }
}
