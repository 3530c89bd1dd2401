//! A profile's statements as lines of source files.

use crate::source_path;
use anyhow::Result;
use difa_model::{Checksum, ClassInfo, Names, Place};
use rayon::prelude::*;

pub struct StatementLines<'a> {
    names: &'a Names,
    /// As `names.classes`.
    classes: Vec<ClassInfo>,
    files: Vec<String>,
}

impl<'a> StatementLines<'a> {
    pub fn read(names: &'a Names, class: impl Fn(Checksum) -> Result<ClassInfo> + Sync) -> Result<Self> {
        let classes = names.classes.par_iter().map(|it| class(it.checksum)).collect::<Result<Vec<_>>>()?;
        Ok(Self { names, files: classes.iter().map(source_path).collect(), classes })
    }

    /// With repeats.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    /// Each with its file.
    pub fn classes(&self) -> impl Iterator<Item = (&str, &ClassInfo)> {
        self.files().zip(&self.classes)
    }

    /// A statement's file, and its line if the class has line numbers.
    pub fn of(&self, statement: u32) -> (&str, Option<u16>) {
        let statement = self.names.statements[statement as usize];
        let line = if let Place::Line(line) = statement.place { Some(line) } else { None };
        (&self.files[self.names.methods[statement.method as usize].class as usize], line)
    }

    /// The statements of a file that have a line, each with that line.
    pub fn statements_in(&self, file: &str) -> Vec<(u32, u16)> {
        let in_file = |statement| Some((statement, Some(self.of(statement)).filter(|it| it.0 == file)?.1?));
        difa_model::numbers(&self.names.statements).filter_map(in_file).collect()
    }

    /// Whether the test entered a block with this line. A line that only jumps is in a block but is no statement.
    pub fn has_entered(&self, file: &str, line: u16) -> bool {
        self.names.blocks.iter().any(|block| {
            let method = &self.names.methods[block.method as usize];
            let class = method.class as usize;
            let mut blocks = self.classes[class].method(&method.signature).into_iter().flat_map(|it| &it.blocks);
            self.files[class] == file && blocks.any(|it| it.offset == block.offset && it.lines.contains(&line))
        })
    }
}
