//! The text of source lines.

use crate::files::{Files, ends_with_path};
use crate::source_fit::BareSource;
use crate::source_path;
use anyhow::Result;
use difa_model::{ClassInfo, one_line};
use difa_project::Layout;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

const TAB_WIDTH: usize = 4;
/// No other file is ever shown: `locate` also names settings and data, which may hold secrets.
const LANGUAGES: &[&str] = &["java", "kt", "kts", "groovy", "gvy", "scala", "sc", "clj", "cljc", "aj", "jsp", "xtend"];

pub struct Sources {
    roots: Vec<Files>,
    /// By source path. `None` for a file that no root has.
    files: FxHashMap<String, Option<SourceFile>>,
}

struct SourceFile {
    lines: Vec<String>,
    saved_at: Option<Duration>,
}

/// A source that is not the one that was profiled, or may not be.
pub struct Edit {
    pub file: String,
    pub is_certain: bool,
    sign: String,
}

impl std::fmt::Display for Edit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (file, sign) = (one_line(&self.file), one_line(&self.sign));
        match self.is_certain {
            true => write!(formatter, "{file} is not the source that was profiled ({sign}), so its lines are wrong"),
            false => write!(formatter, "{file} {sign}, though its lines still fit the profile"),
        }
    }
}

impl Sources {
    /// Searches the `named` folders and jars in order, and then the build that `here` lies in.
    pub fn open(named: &[PathBuf], here: &Path) -> Result<Self> {
        let mut roots = named.iter().map(|path| Files::open(path, "java")).collect::<Result<Vec<_>>>()?;
        // Sources only illustrate an answer, so a folder that nobody asked for must not fail it.
        roots.extend(Layout::around(here).source_folders().iter().filter_map(|path| Files::open(path, "java").ok()));
        Ok(Self { roots, files: FxHashMap::default() })
    }

    /// A line of the file at a [`source_path`](crate::source_path), without its indentation.
    pub fn line(&mut self, path: &str, line: u16) -> Result<Option<&str>> {
        let text = self.text(path)?.and_then(|lines| lines.get(usize::from(line).checked_sub(1)?));
        Ok(text.map(|text| text.trim()))
    }

    /// All the lines of a file, as they are written but with spaces for tabs.
    pub fn text(&mut self, path: &str) -> Result<Option<&[String]>> {
        Ok(self.file(path)?.map(|file| &file.lines[..]))
    }

    /// Holds the sources of classes against the builds that were recorded, the last at `recorded_at`.
    pub fn edits<'a>(
        &mut self,
        classes: impl IntoIterator<Item = &'a ClassInfo>,
        recorded_at: Duration,
    ) -> Result<Vec<Edit>> {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        classes.into_iter().for_each(|class| by_file.entry(source_path(class)).or_default().push(class));
        let mut edits = Vec::new();
        for (file, classes) in by_file {
            let Some(SourceFile { lines, saved_at }) = self.file(&file)? else { continue };
            let source = BareSource::of(lines);
            if let Some(sign) = classes.iter().find_map(|class| source.misfit(class)) {
                edits.push(Edit { file, is_certain: true, sign });
            } else if saved_at.is_some_and(|saved_at| saved_at > recorded_at) {
                edits.push(Edit { file, is_certain: false, sign: "was saved after the recording".into() });
            }
        }
        Ok(edits)
    }

    /// Of a file on disk, up to the last line that a class file can name.
    pub fn line_count(file: &Path) -> Result<u16> {
        let extension = file.extension().unwrap_or_default().to_string_lossy();
        let mut files = Files::open(file, &extension)?;
        let bytes = files.read(&files.names[0].clone())?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        Ok(text.split_terminator(['\n', '\r']).count().try_into().unwrap_or(u16::MAX))
    }

    fn file(&mut self, path: &str) -> Result<Option<&SourceFile>> {
        if !self.files.contains_key(path) {
            let file = self.read(path)?;
            self.files.insert(path.to_owned(), file);
        }
        Ok(self.files[path].as_ref())
    }

    fn read(&mut self, path: &str) -> Result<Option<SourceFile>> {
        if !path.rsplit_once('.').is_some_and(|(_, extension)| LANGUAGES.contains(&extension)) {
            return Ok(None);
        }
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
        let lines = text.trim_start_matches('\u{feff}').split_terminator(['\n', '\r']).map(without_tabs).collect();
        Ok(Some(SourceFile { lines, saved_at: self.roots[root].saved_at(&name) }))
    }
}

fn without_tabs(line: &str) -> String {
    let mut parts = line.trim_end().split('\t');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |line, part| format!("{line}{}{part}", " ".repeat(TAB_WIDTH - line.chars().count() % TAB_WIDTH)))
}
