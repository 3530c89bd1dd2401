//! The text of source lines.

use crate::files::{Files, ends_with_path};
use anyhow::Result;
use difa_builds::Layout;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

pub struct Sources {
    roots: Vec<Files>,
    /// By source path. `None` for a file that no root has.
    lines: FxHashMap<String, Option<Vec<String>>>,
}

impl Sources {
    /// Searches the `named` folders and jars in order, and then the build that `here` lies in.
    pub fn open(named: &[PathBuf], here: &Path) -> Result<Self> {
        let mut roots = named.iter().map(|path| Files::open(path, "java")).collect::<Result<Vec<_>>>()?;
        // Sources only illustrate an answer, so a folder that nobody asked for must not fail it.
        roots.extend(Layout::around(here).source_folders().iter().filter_map(|path| Files::open(path, "java").ok()));
        Ok(Self { roots, lines: FxHashMap::default() })
    }

    /// A line of the file at a [`source_path`](crate::source_path), without its indentation.
    pub fn line(&mut self, path: &str, line: u16) -> Result<Option<&str>> {
        if !self.lines.contains_key(path) {
            let lines = self.read(path)?;
            self.lines.insert(path.to_owned(), lines);
        }
        let text = self.lines[path].as_ref().and_then(|lines| lines.get(usize::from(line).checked_sub(1)?));
        Ok(text.map(String::as_str))
    }

    /// Of a file on disk, up to the last line that a class file can name.
    pub fn line_count(file: &Path) -> Result<u16> {
        let extension = file.extension().unwrap_or_default().to_string_lossy();
        let mut files = Files::open(file, &extension)?;
        let bytes = files.read(&files.names[0].clone())?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        Ok(text.split_terminator(['\n', '\r']).count().try_into().unwrap_or(u16::MAX))
    }

    fn read(&mut self, path: &str) -> Result<Option<Vec<String>>> {
        // A root may lie above the root package, or inside the file's own package.
        let find = |is_file: &dyn Fn(&str) -> bool| {
            self.roots.iter().enumerate().find_map(|(root, files)| {
                Some((root, files.names.iter().filter(|name| is_file(name)).min_by_key(|name| name.len())?.clone()))
            })
        };
        let Some((root, name)) =
            find(&|name| ends_with_path(name, path)).or_else(|| find(&|name| ends_with_path(path, name)))
        else {
            return Ok(None);
        };
        let text = String::from_utf8_lossy(&self.roots[root].read(&name)?).replace("\r\n", "\n");
        // JLS 3.4: a carriage return alone ends a line too.
        Ok(Some(text.split(['\n', '\r']).map(|line| line.trim().replace('\t', " ")).collect()))
    }
}
