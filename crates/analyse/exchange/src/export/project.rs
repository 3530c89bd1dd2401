//! The sources and classes around the working folder.

use anyhow::Result;
use difa_model::ClassInfo;
use difa_project::Layout;
use difa_sources::classes_in;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Outside a build, the working folder may hold anything.
const MAX_SEARCHED_FILES: usize = 200_000;

pub struct Project {
    here: PathBuf,
    layout: Layout,
    in_source_folders: FileIndex,
    under_here: OnceCell<FileIndex>,
}

impl Project {
    pub fn around(here: PathBuf) -> Self {
        let layout = Layout::around(&here);
        Self { in_source_folders: FileIndex::of(&layout.source_folders()), layout, here, under_here: OnceCell::new() }
    }

    /// The file whose path ends with `from_package`: from the working folder if it lies there, and else absolute.
    pub fn source(&self, from_package: &str) -> Option<&Path> {
        let path = self.in_source_folders.find(from_package).or_else(|| self.under_here().find(from_package))?;
        Some(path.strip_prefix(&self.here).unwrap_or(path))
    }

    /// The main classes of the build, or else all in the folders that hold those that `ran`. None of another program.
    pub fn classes_beside(&self, ran: &[&ClassInfo]) -> Result<Vec<ClassInfo>> {
        let mut folders = BTreeSet::from_iter(self.layout.main_class_folders());
        if folders.is_empty() {
            folders.extend(ran.iter().filter_map(|class| self.folder_of(&class.name)));
        }
        let classes = folders.iter().map(|folder| classes_in(folder)).collect::<Result<Vec<_>>>()?.concat();
        let names: BTreeSet<_> = ran.iter().map(|class| &class.name).collect();
        Ok(if classes.iter().any(|class| names.contains(&class.name)) { classes } else { Vec::new() })
    }

    fn folder_of(&self, class: &str) -> Option<PathBuf> {
        let file = self.under_here().find(&format!("{}.class", class.replace('.', "/")))?;
        file.ancestors().nth(class.split('.').count()).map(Path::to_owned)
    }

    fn under_here(&self) -> &FileIndex {
        self.under_here.get_or_init(|| FileIndex::of(std::slice::from_ref(&self.here)))
    }
}

/// By file name.
struct FileIndex(FxHashMap<OsString, Vec<PathBuf>>);

impl FileIndex {
    fn of(folders: &[PathBuf]) -> Self {
        let is_visible =
            |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        let mut files = FxHashMap::<_, Vec<_>>::default();
        for folder in folders {
            let walk = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible);
            for entry in walk.flatten().take(MAX_SEARCHED_FILES) {
                files.entry(entry.file_name().to_owned()).or_default().push(entry.into_path());
            }
        }
        Self(files)
    }

    /// Of several, the one with the shortest path has no further package above `tail`.
    fn find(&self, tail: &str) -> Option<&Path> {
        let named = self.0.get(Path::new(tail).file_name()?)?.iter().map(PathBuf::as_path);
        named
            .filter(|path| path.ends_with(tail) && path.extension().is_some() && path.is_file())
            .min_by_key(|path| path.components().count())
    }
}
