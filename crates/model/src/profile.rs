use crate::{NamedCounts, Names, ProfileType, SetTable};
use serde::{Deserialize, Serialize};

/// One test's counts. Each table holds a key at most once, and no count of zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub names: Names,
    /// By method.
    pub mc: Vec<Count>,
    /// From method to method.
    pub mcp: Vec<PairCount>,
    /// By block.
    pub bb: Vec<Count>,
    /// From block to block.
    pub bbe: Vec<PairCount>,
    /// From statement to statement.
    pub dup: Vec<PairCount>,
    /// Writes of a variable, by their flow: a set of variables.
    pub ifp: Factored,
    /// Actions at a statement, by their slice: a set of statements.
    pub slicep: Factored,
    /// Comes with `slicep`.
    pub dependences: Vec<Dependence>,
    /// Comes with `ifp` or `slicep`.
    pub untraced_calls: Vec<UntracedCall>,
    /// Another tool's features, by name.
    pub imported: NamedCounts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Count {
    pub to: u32,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PairCount {
    pub to: u32,
    pub from: u32,
    pub count: u64,
}

/// Pair counts, never expanded: the pair (from, to) counts the sum over the entries of `to` whose set holds `from`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Factored {
    pub sets: SetTable,
    /// Sorted.
    pub counts: Vec<SetCount>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SetCount {
    pub to: u32,
    pub set: u32,
    pub count: u64,
}

/// Statement `to` directly depended on statement `from`. Each statement of a slice is linked to its end by these.
///
/// A call reaches the callee's parameters and context through the callee's `Place::Entry` statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Dependence {
    pub to: u32,
    pub from: u32,
    pub kind: DependenceKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum DependenceKind {
    Data,
    Control,
    Call,
    Return,
}

/// Calls of an untraced method from one statement, by the flow that reached them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UntracedCall {
    pub statement: u32,
    pub callee: u32,
    /// A set of [`Profile::ifp`]; empty when `ifp` was not collected.
    pub flow: u32,
    pub count: u64,
}

/// One feature with its count. `from` is empty for types that are not pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub count: u64,
}

impl Factored {
    /// Streams the pairs, grouped by `to`, until `visit` fails.
    pub fn try_for_each_pair<E>(&self, mut visit: impl FnMut(PairCount) -> Result<(), E>) -> Result<(), E> {
        let mut sets = self.sets.expand();
        let mut sums = vec![0u64; self.sets.elements as usize];
        for entries in self.counts.chunk_by(|a, b| a.to == b.to) {
            for entry in entries {
                sets.for_each(entry.set, |from| sums[from as usize] += entry.count);
            }
            for (from, sum) in sums.iter_mut().enumerate().filter(|(_, sum)| **sum > 0) {
                visit(PairCount { to: entries[0].to, from: from as u32, count: std::mem::take(sum) })?;
            }
        }
        Ok(())
    }
}

impl Profile {
    /// Streams the named rows of one type, until `visit` fails.
    pub fn try_for_each_row<E>(&self, kind: ProfileType, mut visit: impl FnMut(Row) -> Result<(), E>) -> Result<(), E> {
        let labels = self.labels(kind);
        let mut single = |to: &str, count| visit(Row { from: "", to, count });
        match kind {
            ProfileType::Mc => return self.mc.iter().try_for_each(|row| single(&labels[row.to as usize], row.count)),
            ProfileType::Bb => return self.bb.iter().try_for_each(|row| single(&labels[row.to as usize], row.count)),
            ProfileType::Imported => return self.imported.iter().try_for_each(|(name, count)| single(name, count)),
            _ => {}
        }
        let pair = |row: PairCount| {
            visit(Row { from: &labels[row.from as usize], to: &labels[row.to as usize], count: row.count })
        };
        match kind {
            ProfileType::Mcp => self.mcp.iter().copied().try_for_each(pair),
            ProfileType::Bbe => self.bbe.iter().copied().try_for_each(pair),
            ProfileType::Dup => self.dup.iter().copied().try_for_each(pair),
            ProfileType::Ifp => self.ifp.try_for_each_pair(pair),
            _ => self.slicep.try_for_each_pair(pair),
        }
    }

    /// The printed names of the things that a type's tables refer to.
    pub fn labels(&self, kind: ProfileType) -> Vec<String> {
        let names = &self.names;
        let (count, name): (usize, fn(&Names, u32) -> String) = match kind {
            ProfileType::Mc | ProfileType::Mcp => (names.methods.len(), Names::method),
            ProfileType::Bb | ProfileType::Bbe => (names.blocks.len(), Names::block),
            ProfileType::Dup | ProfileType::Slicep => (names.statements.len(), Names::statement),
            ProfileType::Ifp => (names.variables.len(), Names::variable),
            ProfileType::Imported => return Vec::new(),
        };
        (0..count as u32).map(|index| name(names, index)).collect()
    }
}
