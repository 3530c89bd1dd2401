//! Histories, and the values that carry them.

use crate::sets::{Set, Sets};
use difa_model::DependenceKind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct History {
    pub slice: Set,
    pub flow: Set,
}

impl History {
    pub const EMPTY: Self = Self { slice: 0, flow: 0 };

    #[inline]
    pub fn bits(self) -> u64 {
        u64::from(self.flow) << 32 | u64::from(self.slice)
    }

    pub fn slice_only(self) -> Self {
        Self { flow: 0, ..self }
    }
}

/// The statement that a value came from, and how. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Written by traced code, so that reading it is a `dup` pair.
    Written,
    Computed,
    Decided,
    Returned,
}

impl Origin {
    pub fn new(statement: u32, role: Role) -> Self {
        Self((statement + 1) << 2 | role as u32)
    }

    pub fn statement(self) -> Option<u32> {
        (self.0 >> 2).checked_sub(1)
    }

    pub fn writer(self) -> Option<u32> {
        self.statement().filter(|_| self.0 & 3 == Role::Written as u32)
    }

    pub fn with_role(self, role: Role) -> Self {
        self.statement().map_or(self, |statement| Self::new(statement, role))
    }

    pub fn dependence_kind(self) -> DependenceKind {
        use DependenceKind::*;
        [Data, Data, Control, Return][self.0 as usize & 3]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub history: History,
    pub origin: Origin,
}

pub struct Histories {
    pub slices: Sets,
    pub flows: Sets,
}

impl Histories {
    pub fn new() -> Self {
        Self { slices: Sets::new(), flows: Sets::new() }
    }

    #[inline]
    pub fn union(&mut self, a: History, b: History) -> History {
        History { slice: self.slices.union(a.slice, b.slice), flow: self.flows.union(a.flow, b.flow) }
    }

    #[inline]
    pub fn add(&mut self, to: &mut History, more: History) {
        *to = self.union(*to, more);
    }

    pub fn of(&mut self, statements: &[u32], variables: &[u32]) -> History {
        let set_of = |sets: &mut Sets, elements: &[u32]| {
            elements.iter().fold(0, |set, &element| {
                let single = sets.single(element);
                sets.union(set, single)
            })
        };
        History { slice: set_of(&mut self.slices, statements), flow: set_of(&mut self.flows, variables) }
    }
}
