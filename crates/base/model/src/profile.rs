use crate::{Course, ListCounts, NamedCounts, Names, ProfileType, SeenValue, SetTable, Shape};
use az::StrictAs;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// One test's counts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub names: Names,
    /// Those that are not empty.
    tables: BTreeMap<ProfileType, Table>,
    /// Comes with `slicep`.
    pub dependences: Vec<Dependence>,
    /// Comes with `ifp` or `slicep`.
    pub untraced_calls: Vec<UntracedCall>,
    /// Comes with `slicep`, unless an earlier release recorded the test.
    pub course: Option<Course>,
}

/// The counts of one type. It holds a key at most once, and no count of zero.
#[derive(Clone, Debug, PartialEq)]
pub enum Table {
    Singles(Vec<Count>),
    Pairs(Vec<PairCount>),
    Sets(Factored),
    Named(NamedCounts),
    /// Sorted. Each counts once.
    Values(Vec<SeenValue>),
    /// For chains and for groups.
    Lists(ListCounts),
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
    /// A set of the table of `ifp`; empty when `ifp` was not collected.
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
                visit(PairCount { to: entries[0].to, from: from.strict_as::<u32>(), count: std::mem::take(sum) })?;
            }
        }
        Ok(())
    }
}

impl Table {
    fn empty(shape: Shape) -> &'static Self {
        static EMPTY: LazyLock<[Table; 7]> = LazyLock::new(|| {
            let (sets, named) = Default::default();
            [
                Table::Singles(Vec::new()),
                Table::Pairs(Vec::new()),
                Table::Sets(sets),
                Table::Named(named),
                Table::Values(Vec::new()),
                Table::Lists(ListCounts::default()),
                Table::Lists(ListCounts::default()),
            ]
        });
        &EMPTY[shape as usize]
    }
}

impl Profile {
    pub fn new(names: Names) -> Self {
        Self { names, ..Self::default() }
    }

    /// Empty if the profile lacks the type.
    pub fn table(&self, kind: ProfileType) -> &Table {
        self.tables.get(&kind).unwrap_or_else(|| Table::empty(kind.shape()))
    }

    /// The table must have the type's shape, as must the one that each method below asks for.
    pub fn set_table(&mut self, kind: ProfileType, table: Table) {
        let empty = Table::empty(kind.shape());
        assert_eq!(std::mem::discriminant(&table), std::mem::discriminant(empty), "{kind} has another shape");
        if table == *empty {
            self.tables.remove(&kind)
        } else {
            self.tables.insert(kind, table)
        };
    }

    pub fn with_table(mut self, kind: ProfileType, table: Table) -> Self {
        self.set_table(kind, table);
        self
    }

    pub fn singles(&self, kind: ProfileType) -> &[Count] {
        let Table::Singles(rows) = self.table(kind) else { panic!("{kind} has another shape") };
        rows
    }

    pub fn pairs(&self, kind: ProfileType) -> &[PairCount] {
        let Table::Pairs(rows) = self.table(kind) else { panic!("{kind} has another shape") };
        rows
    }

    pub fn sets(&self, kind: ProfileType) -> &Factored {
        let Table::Sets(table) = self.table(kind) else { panic!("{kind} has another shape") };
        table
    }

    pub fn take_sets(&mut self, kind: ProfileType) -> Factored {
        match self.tables.remove(&kind) {
            Some(Table::Sets(table)) => table,
            None => Factored::default(),
            Some(_) => panic!("{kind} has another shape"),
        }
    }

    pub fn named(&self, kind: ProfileType) -> &NamedCounts {
        let Table::Named(rows) = self.table(kind) else { panic!("{kind} has another shape") };
        rows
    }

    pub fn values(&self) -> &[SeenValue] {
        let Table::Values(rows) = self.table(ProfileType::Values) else { unreachable!("that is its shape") };
        rows
    }

    /// Streams the named rows of one type, until `visit` fails.
    pub fn try_for_each_row<E>(&self, kind: ProfileType, mut visit: impl FnMut(Row) -> Result<(), E>) -> Result<(), E> {
        let labels = self.labels(kind);
        let label = |end: u32| labels[end as usize].as_str();
        let pair = |row: PairCount| Row { from: label(row.from), to: label(row.to), count: row.count };
        match self.table(kind) {
            Table::Singles(rows) => {
                rows.iter().try_for_each(|row| visit(Row { from: "", to: label(row.to), count: row.count }))
            }
            Table::Pairs(rows) => rows.iter().try_for_each(|&row| visit(pair(row))),
            Table::Sets(table) => table.try_for_each_pair(|row| visit(pair(row))),
            Table::Named(rows) => rows.iter().try_for_each(|(to, count)| visit(Row { from: "", to, count })),
            Table::Values(rows) => rows.iter().try_for_each(|row| {
                let to = format!("{}{}", label(row.method), row.site);
                visit(Row { from: row.class.name().unwrap_or_default(), to: &to, count: 1 })
            }),
            Table::Lists(rows) => rows.iter().try_for_each(|row| {
                let mut parts: Vec<_> = row.from.iter().map(|&end| label(end)).collect();
                let from = if kind.shape() == Shape::Groups {
                    parts.sort_unstable();
                    parts.join(" + ")
                } else {
                    parts.join(" > ")
                };
                visit(Row { from: &from, to: label(row.to), count: row.count })
            }),
        }
    }

    /// The printed names of the things that a type's table refers to.
    pub fn labels(&self, kind: ProfileType) -> Vec<String> {
        (0..self.names.count(kind.ends()).strict_as::<u32>())
            .map(|index| self.names.label(kind.ends(), index))
            .collect()
    }
}
