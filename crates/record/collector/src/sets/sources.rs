//! The sources of values, for `chain` and `context`.
//!
//! A value has no field for them. Its [`Origin`] is instead the number of a pair: the plain origin, and a set of
//! statements. So shadows grow no larger, and all that moves or compares origins does the same for sources.

use crate::sets::history::Origin;
use az::StrictAs;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// 0 is empty.
pub type SourceSet = u32;

/// What an operand takes from the value in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taken {
    /// The value was read from a place.
    Writer,
    /// The value lay on the stack, or is a call's result.
    Sources,
}

pub struct Sources {
    /// Each is sorted.
    sets: IndexSet<Box<[u32]>, FxBuildHasher>,
    members: usize,
    pairs: IndexSet<(Origin, SourceSet), FxBuildHasher>,
    scratch: Vec<u32>,
}

impl Default for Sources {
    fn default() -> Self {
        Self {
            sets: IndexSet::from_iter([Box::default()]),
            members: 0,
            pairs: IndexSet::default(),
            scratch: Vec::new(),
        }
    }
}

impl Sources {
    /// `plain` has no sources yet.
    #[inline]
    pub fn attach(&mut self, plain: Origin, set: SourceSet) -> Origin {
        if set == 0 { plain } else { plain.with_pair(self.pairs.insert_full((plain, set)).0.strict_as()) }
    }

    /// Gives `plain` the sources of another origin.
    #[inline]
    pub fn pass_on(&mut self, from: Origin, plain: Origin) -> Origin {
        self.attach(plain, self.set_of(from))
    }

    /// The origin without its sources.
    #[inline]
    pub fn plain(&self, origin: Origin) -> Origin {
        origin.pair().map_or(origin, |pair| self.pairs[pair as usize].0.with_role_of(origin))
    }

    #[inline]
    pub fn set_of(&self, origin: Origin) -> SourceSet {
        origin.pair().map_or(0, |pair| self.pairs[pair as usize].1)
    }

    /// The statement that `dup` counts for a read of it.
    #[inline]
    pub fn writer(&self, origin: Origin) -> Option<u32> {
        self.plain(origin).statement().filter(|_| origin.is_written())
    }

    pub fn statements(&self, set: SourceSet) -> &[u32] {
        &self.sets[set as usize]
    }

    /// The sources of an instruction's operands together.
    pub fn gather(&mut self, operands: impl Iterator<Item = (Origin, Taken)>) -> SourceSet {
        let mut all = std::mem::take(&mut self.scratch);
        all.clear();
        for (origin, taken) in operands {
            match taken {
                Taken::Writer => all.extend(self.writer(origin)),
                Taken::Sources => all.extend(self.statements(self.set_of(origin))),
            }
        }
        all.sort_unstable();
        all.dedup();
        let set = self.sets.get_index_of(&all[..]).unwrap_or_else(|| {
            self.members += all.len();
            self.sets.insert_full(all[..].into()).0
        });
        self.scratch = all;
        set.strict_as()
    }

    pub fn bytes(&self) -> usize {
        self.sets.capacity() * 48 + self.members * 4 + self.pairs.capacity() * 25
    }
}
