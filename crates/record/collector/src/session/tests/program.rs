//! A generated program. It has no values and no types, as the collector sees neither: any word can stand for an object.

use difa_trace::{CallSite, Operation, Parameter};
use std::ops::Range;

pub const BASE: &str = "p.Base";
pub const DERIVED: &str = "p.Derived";
/// The class with a static initialiser.
pub const LAZY: &str = "p.Lazy";
pub const UNTRACED: &str = "q.Library";

pub struct Field {
    /// The class that instructions name, and the one that declares the field.
    pub owner: &'static str,
    pub declared_in: &'static str,
    pub name: &'static str,
    pub size: u8,
    pub is_static: bool,
}

/// Every class's plan has this table.
pub const FIELDS: [Field; 9] = [
    Field { owner: BASE, declared_in: BASE, name: "a", size: 1, is_static: false },
    Field { owner: BASE, declared_in: BASE, name: "b", size: 1, is_static: false },
    Field { owner: BASE, declared_in: BASE, name: "wide", size: 2, is_static: false },
    Field { owner: DERIVED, declared_in: BASE, name: "a", size: 1, is_static: false },
    Field { owner: DERIVED, declared_in: DERIVED, name: "b", size: 1, is_static: false },
    Field { owner: BASE, declared_in: BASE, name: "total", size: 1, is_static: true },
    Field { owner: BASE, declared_in: BASE, name: "sum", size: 2, is_static: true },
    Field { owner: DERIVED, declared_in: DERIVED, name: "count", size: 1, is_static: true },
    Field { owner: LAZY, declared_in: LAZY, name: "table", size: 1, is_static: true },
];

/// Indexes into [`FIELDS`].
pub const BASE_FIELD: u32 = 0;
pub const DERIVED_FIELD: u32 = 4;
pub const LAZY_FIELD: u32 = 8;

/// All but the first are like inner loops: small, regular, and full of one construct.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Varied,
    Fields,
    Arrays,
    Constructors,
    Libraries,
}

/// The first method is where threads start, and the last is the static initialiser.
pub struct Program {
    pub style: Style,
    pub methods: Vec<Method>,
}

#[derive(Default)]
pub struct Method {
    pub class: &'static str,
    pub signature: String,
    pub parameters: Vec<Parameter>,
    pub variables: Vec<String>,
    pub max_locals: u16,
    /// Each takes one byte, so its index is its offset. None is dead.
    pub instructions: Vec<Instruction>,
    pub calls: Vec<Call>,
    /// The innermost first.
    pub handlers: Vec<Handler>,
}

pub struct Instruction {
    pub operation: Operation,
    pub line: Option<u16>,
    pub stack_depth: u16,
    pub can_fail: bool,
    /// A path must end before it.
    pub is_cut: bool,
    pub starts_loop: bool,
    /// It ends a loop once that has gone round enough: by branching, or else by failing.
    pub ends_loop: bool,
    /// It uses [`LAZY`] from another class.
    pub needs_initializer: bool,
}

pub struct Call {
    pub site: CallSite,
    /// The traced method that it mostly reaches.
    pub target: Option<usize>,
    /// The method that it may call back, if it reaches untraced code.
    pub callback: Option<usize>,
}

pub struct Handler {
    pub covers: Range<u32>,
    pub start: u32,
}

impl Method {
    pub fn has_this(&self) -> bool {
        self.parameters.first().is_some_and(|first| first.variable.is_none())
    }

    pub fn successors(&self, step: u32) -> impl Iterator<Item = u32> {
        self.instructions[step as usize].operation.successors(step)
    }

    /// The steps of each block, in order.
    pub fn blocks(&self) -> Vec<Range<u32>> {
        let mut bounds = Vec::from_iter(self.handlers.iter().map(|handler| handler.start).chain([0]));
        for (step, instruction) in (0..).zip(&self.instructions) {
            use Operation::*;
            if matches!(instruction.operation, Branch { .. } | Switch(_) | Goto(_) | Return { .. } | Throw) {
                bounds.extend(self.successors(step).chain([step + 1]));
            }
        }
        bounds.sort_unstable();
        bounds.dedup();
        bounds.array_windows().map(|&[start, end]| start..end).collect()
    }
}
