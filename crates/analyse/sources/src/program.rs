//! The program's classes as they are compiled now, each with its source file.

use crate::files::Files;
use anyhow::{Context, Result};
use difa_classfile::ClassFile;
use difa_model::ClassInfo;
use difa_project::Layout;
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub struct CompiledClass {
    pub info: ClassInfo,
    pub bytes: Vec<u8>,
    pub file: PathBuf,
    /// Absolute. `None` for one that the build generates.
    pub source: Option<PathBuf>,
}

/// Of the Maven or Gradle build that `here` lies in, without its tests.
pub fn compiled_program(here: &Path) -> Result<Vec<CompiledClass>> {
    let (layout, mut classes) = (Layout::around(here), Vec::new());
    let mut sources = FxHashMap::<OsString, Vec<PathBuf>>::default();
    for entry in layout.source_folders().iter().filter(|it| it.ends_with("src")).flat_map(WalkDir::new).flatten() {
        sources.entry(entry.file_name().to_owned()).or_default().push(entry.into_path());
    }
    for folder in layout.main_class_folders() {
        let mut files = Files::open(&folder, "class")?;
        for name in std::mem::take(&mut files.names).iter().filter(|name| name.ends_with(".class")) {
            let bytes = files.read(name)?;
            let info = ClassFile::parse(&bytes).and_then(|class| difa_instrument::describe(&class));
            let info = info.with_context(|| format!("cannot read {}", files.place(name)))?;
            let source = source_of(&info, &folder, &sources);
            classes.push(CompiledClass { info, bytes, file: folder.join(name), source });
        }
    }
    Ok(classes)
}

/// The one nearest to the class's folder. Kotlin lets a file lie outside its package's folder.
fn source_of(class: &ClassInfo, folder: &Path, by_name: &FxHashMap<OsString, Vec<PathBuf>>) -> Option<PathBuf> {
    let from_package = PathBuf::from(class.source_path());
    let is_java = from_package.extension().is_some_and(|end| end == "java");
    let named = by_name.get(from_package.file_name()?)?.iter().filter(|file| !is_java || file.ends_with(&from_package));
    let fit = |file: &&PathBuf| {
        let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
        let is_main = file.components().skip(shared).any(|part| part.as_os_str() == "main");
        (shared, file.ends_with(&from_package), is_main, std::cmp::Reverse(file.components().count()))
    };
    named.max_by_key(fit).cloned()
}
