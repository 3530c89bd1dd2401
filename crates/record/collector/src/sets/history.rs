//! Histories, and the values that carry them.

use crate::sets::interned::{Set, Sets};
use az::WrappingAs;
use difa_model::DependenceKind;

/// A slice and a flow, in one word so that they are moved and compared as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct History(u64);

impl History {
    pub const EMPTY: Self = Self(0);

    pub const fn new(slice: Set, flow: Set) -> Self {
        Self((flow as u64) << 32 | slice as u64)
    }

    pub fn slice(self) -> Set {
        self.0.wrapping_as()
    }

    pub fn flow(self) -> Set {
        (self.0 >> 32) as Set
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    pub fn slice_only(self) -> Self {
        Self::new(self.slice(), 0)
    }
}

/// The statement that a value came from, and how. The default is none.
///
/// If the value has [`Sources`](super::sources::Sources), only they know the statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin(u32);

const HAS_SOURCES: u32 = 1 << 30;
const ROLE: u32 = 3;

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

    pub fn bits(self) -> u32 {
        self.0
    }

    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    pub fn statement(self) -> Option<u32> {
        debug_assert_eq!(self.pair(), None);
        (self.0 >> 2).checked_sub(1)
    }

    pub fn is_written(self) -> bool {
        self.0 != 0 && self.0 & ROLE == Role::Written as u32
    }

    pub fn with_role(self, role: Role) -> Self {
        self.with_role_of(Self(role as u32))
    }

    pub(super) fn with_role_of(self, other: Self) -> Self {
        if self.0 == 0 { self } else { Self(self.0 & !ROLE | other.0 & ROLE) }
    }

    pub(super) fn with_pair(self, pair: u32) -> Self {
        assert!(pair < HAS_SOURCES >> 2, "a test has fewer than 2^28 origins with sources");
        let role = if self.0 == 0 { Role::Computed as u32 } else { self.0 & ROLE };
        Self(HAS_SOURCES | pair << 2 | role)
    }

    pub(super) fn pair(self) -> Option<u32> {
        (self.0 & HAS_SOURCES != 0).then_some((self.0 ^ HAS_SOURCES) >> 2)
    }

    pub fn dependence_kind(self) -> DependenceKind {
        use DependenceKind::*;
        [Data, Data, Control, Return][(self.0 & ROLE) as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
        History::new(self.slices.union(a.slice(), b.slice()), self.flows.union(a.flow(), b.flow()))
    }

    #[inline]
    pub fn add(&mut self, to: &mut History, more: History) {
        *to = self.union(*to, more);
    }

    /// As `add`, and says whether that changed anything.
    #[inline]
    pub fn grows(&mut self, to: &mut History, more: History) -> bool {
        let union = self.union(*to, more);
        std::mem::replace(to, union) != union
    }

    /// Starts to fetch what a join of these will need.
    #[inline(always)]
    pub fn prefetch(&self, inputs: &[History; 4]) {
        for input in inputs {
            self.slices.prefetch(input.slice());
            self.flows.prefetch(input.flow());
        }
    }

    pub fn join(&mut self, inputs: [History; 4], constant: History) -> History {
        History::new(
            self.slices.join(inputs.map(History::slice), constant.slice()),
            self.flows.join(inputs.map(History::flow), constant.flow()),
        )
    }

    pub fn of(&mut self, statements: &[u32], variables: &[u32]) -> History {
        let set_of = |sets: &mut Sets, elements: &[u32]| {
            elements.iter().fold(0, |set, &element| {
                let single = sets.single(element);
                sets.union(set, single)
            })
        };
        History::new(set_of(&mut self.slices, statements), set_of(&mut self.flows, variables))
    }
}
