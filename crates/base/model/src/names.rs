use crate::Ends;
use az::StrictAs;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// XXH3 of a class file or of a method's code.
pub type Checksum = u64;

/// The things that one profile counts. Its tables refer to them by index, and indexes mean nothing in another profile.
///
/// No two entries of `methods`, `blocks`, `statements` or `variables` have the same printed name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Names {
    /// Every class build of which the test ran a method. Two builds of one name both appear.
    pub classes: Vec<ClassRef>,
    pub methods: Vec<Method>,
    pub blocks: Vec<Block>,
    pub statements: Vec<Statement>,
    pub variables: Vec<Variable>,
    /// Untraced methods as their call sites name them, such as `java.io.PrintStream.println(I)V`.
    pub callees: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ClassRef {
    /// With dots, such as `a.b.Outer$Inner`.
    pub name: String,
    /// The key of the store's [`ClassInfo`](crate::ClassInfo).
    pub checksum: Checksum,
    /// Whether the class is part of the tests, not of the program under test.
    pub is_test_code: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Method {
    pub class: u32,
    /// Name and descriptor, such as `run(I)V`.
    pub signature: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Block {
    pub method: u32,
    pub offset: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Statement {
    pub method: u32,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Place {
    /// Where parameters are defined.
    Entry,
    Line(u16),
    /// The block at this offset, in a method without line numbers.
    Block(u16),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Variable {
    /// `name` is the slot number where the class has no name for it.
    Local { method: u32, name: String },
    /// `class` declares the field, and need not be in [`Names::classes`].
    Field { class: String, name: String, is_test_code: bool },
}

/// The numbers of a table's entries. Tables of names are numbered in 32 bits.
pub fn numbers<T>(table: &[T]) -> Range<u32> {
    0..table.len().strict_as()
}

impl Names {
    pub fn count(&self, ends: Ends) -> usize {
        match ends {
            Ends::Methods => self.methods.len(),
            Ends::Blocks => self.blocks.len(),
            Ends::Statements => self.statements.len(),
            Ends::Variables => self.variables.len(),
            Ends::Texts => 0,
        }
    }

    pub fn label(&self, ends: Ends, index: u32) -> String {
        match ends {
            Ends::Methods => self.method(index),
            Ends::Blocks => self.block(index),
            Ends::Statements => self.statement(index),
            Ends::Variables => self.variable(index),
            Ends::Texts => unreachable!("texts lie in their table"),
        }
    }

    pub fn class_of(&self, method: u32) -> &ClassRef {
        &self.classes[self.methods[method as usize].class as usize]
    }

    pub fn method(&self, method: u32) -> String {
        format!("{}.{}", self.class_of(method).name, self.methods[method as usize].signature)
    }

    pub fn block(&self, block: u32) -> String {
        let Block { method, offset } = self.blocks[block as usize];
        format!("{}@{offset}", self.method(method))
    }

    pub fn statement(&self, statement: u32) -> String {
        let Statement { method, place } = self.statements[statement as usize];
        format!("{}{place}", self.method(method))
    }

    pub fn variable(&self, variable: u32) -> String {
        match &self.variables[variable as usize] {
            Variable::Local { method, name } => format!("{}#{name}", self.method(*method)),
            Variable::Field { class, name, .. } => format!("{class}.{name}"),
        }
    }
}

impl std::fmt::Display for Place {
    /// The suffix that follows a method's name.
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Entry => write!(formatter, ":entry"),
            Self::Line(line) => write!(formatter, ":{line}"),
            Self::Block(offset) => write!(formatter, "@{offset}"),
        }
    }
}
