//! A place in the sources that may be at fault.

use difa_model::{ClassInfo, Names, Place, Statement};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    /// From the root of the sources.
    pub file: String,
    /// `None` for a file, a declaration, or in a class without line numbers.
    pub line: Option<u16>,
    pub statement: String,
}

impl Site {
    pub(crate) fn of(class: &ClassInfo, names: &Names, Statement { method, place }: Statement) -> Self {
        let line = if let Place::Line(line) = place { Some(line) } else { None };
        Self { file: class.source_path(), line, statement: format!("{}{place}", names.method(method)) }
    }
}
