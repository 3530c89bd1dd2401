//! The reference's names and histories, and the rows that it counts from them.

use super::program::Program;
use difa_model::ProfileType;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::BitOr;

/// By type, from and to.
pub type Rows = BTreeMap<(ProfileType, String, String), u64>;

/// Methods are indexes into the program.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name {
    Nothing,
    Method(usize),
    Block(usize, u32),
    Line(usize, u16),
    Entry(usize),
    Local(usize, u32),
    Field(&'static str, &'static str),
}

impl Name {
    fn text(self, program: &Program) -> String {
        let method = |index: usize| format!("{}.{}", program.methods[index].class, program.methods[index].signature);
        match self {
            Self::Nothing => String::new(),
            Self::Method(index) => method(index),
            Self::Block(index, offset) => format!("{}@{offset}", method(index)),
            Self::Line(index, line) => format!("{}:{line}", method(index)),
            Self::Entry(index) => format!("{}:entry", method(index)),
            Self::Local(index, name) => {
                format!("{}#{}", method(index), program.methods[index].variables[name as usize])
            }
            Self::Field(class, name) => format!("{class}.{name}"),
        }
    }
}

/// A bit for each of [`Counts::members`].
type Set = [u128; 4];

/// With the sources, which are a union of the operands' too.
#[derive(Clone, Copy, Default)]
pub struct History {
    slice: Set,
    flow: Set,
    sources: Set,
}

impl History {
    pub fn slice_only(self) -> Self {
        Self { slice: self.slice, ..Self::default() }
    }

    pub fn without_sources(self) -> Self {
        Self { sources: Set::default(), ..self }
    }

    pub fn sources_only(self) -> Self {
        Self { sources: self.sources, ..Self::default() }
    }
}

impl BitOr for History {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        let union = |a: Set, b: Set| [a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3]];
        Self {
            slice: union(self.slice, other.slice),
            flow: union(self.flow, other.flow),
            sources: union(self.sources, other.sources),
        }
    }
}

#[derive(Default)]
pub struct Counts {
    /// The bit of each statement and variable.
    members: FxHashMap<Name, usize>,
    pairs: FxHashMap<(ProfileType, Name, Name), u64>,
    sets: FxHashMap<(ProfileType, Set, Name), u64>,
    /// By the sources that the place remembers, its writer and its reader.
    chains: FxHashMap<(Set, Name, Name), u64>,
    contexts: FxHashMap<(Set, Name), u64>,
}

impl Counts {
    fn single(&mut self, name: Name) -> Set {
        let (next, mut set) = (self.members.len(), Set::default());
        let bit = *self.members.entry(name).or_insert(next);
        set[bit / 128] = 1 << (bit % 128);
        set
    }

    pub fn history_of_statement(&mut self, statement: Name) -> History {
        History { slice: self.single(statement), ..History::default() }
    }

    pub fn history_of_variable(&mut self, variable: Name) -> History {
        History { flow: self.single(variable), ..History::default() }
    }

    /// Gives what the value takes from the writer.
    pub fn add_read(&mut self, remembered: History, writer: Name, reader: Name) -> History {
        self.add(ProfileType::Dup, writer, reader);
        *self.chains.entry((remembered.sources, writer, reader)).or_default() += 1;
        History { sources: self.single(writer), ..History::default() }
    }

    pub fn add(&mut self, kind: ProfileType, from: Name, to: Name) {
        *self.pairs.entry((kind, from, to)).or_default() += 1;
    }

    pub fn add_action(&mut self, statement: Name, history: History) {
        *self.sets.entry((ProfileType::Slicep, history.slice, statement)).or_default() += 1;
        *self.contexts.entry((history.sources, statement)).or_default() += 1;
    }

    pub fn add_write(&mut self, variable: Name, history: History) {
        *self.sets.entry((ProfileType::Ifp, history.flow, variable)).or_default() += 1;
    }

    pub fn into_rows(mut self, program: &Program) -> Rows {
        let members = |set: Set| {
            self.members.iter().filter(move |&(_, bit)| set[bit / 128] >> (bit % 128) & 1 == 1).map(|(&name, _)| name)
        };
        for ((kind, set, to), count) in self.sets {
            for from in members(set) {
                *self.pairs.entry((kind, from, to)).or_default() += count;
            }
        }
        let row =
            |((kind, from, to), count): ((_, Name, Name), _)| ((kind, from.text(program), to.text(program)), count);
        let mut rows: Rows = self.pairs.into_iter().map(row).collect();
        for ((sources, writer, reader), count) in self.chains {
            for first in members(sources) {
                let from = format!("{} > {}", first.text(program), writer.text(program));
                *rows.entry((ProfileType::Chain, from, reader.text(program))).or_default() += count;
            }
        }
        for ((sources, statement), count) in self.contexts {
            let mut sources: Vec<_> = members(sources).map(|source| source.text(program)).collect();
            sources.sort();
            if sources.len() > 1 {
                rows.insert((ProfileType::Context, sources.join(" + "), statement.text(program)), count);
            }
        }
        rows
    }
}
