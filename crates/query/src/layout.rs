//! Where Maven and Gradle keep sources and classes.

use crate::files::is_hidden;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

const GRADLE_SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
const MODULE_FILES: [&str; 3] = ["pom.xml", "build.gradle", "build.gradle.kts"];
/// Folders that hold no modules, unless they have a build file themselves.
const CONTENTS: [&str; 4] = ["src", "target", "build", "node_modules"];
const SOURCES: [&str; 4] = ["src", "target/generated-sources", "target/generated-test-sources", "build/generated"];

pub struct Layout {
    /// Every folder that may be a module. A Gradle subproject needs no build file.
    modules: Vec<PathBuf>,
}

impl Layout {
    /// Of the build that the absolute path `here` lies in. Outside a build, `here` counts as the only module.
    pub fn around(here: &Path) -> Self {
        let Some(module) = here.ancestors().find(|folder| has(folder, &MODULE_FILES) || has(folder, &GRADLE_SETTINGS))
        else {
            return Self { modules: vec![here.to_owned()] };
        };
        let gradle_root = module.ancestors().find(|folder| has(folder, &GRADLE_SETTINGS));
        let maven_root = module.ancestors().take_while(|folder| has(folder, &["pom.xml"])).last();
        let may_hold_modules = |entry: &DirEntry| {
            let is_named = |name: &&str| entry.file_name() == *name;
            let is_contents = CONTENTS.iter().any(is_named) && !has(entry.path(), &MODULE_FILES);
            entry.depth() == 0 || entry.file_type().is_dir() && !is_hidden(entry) && !is_contents
        };
        let walk = WalkDir::new(maven_root.or(gradle_root).unwrap_or(module)).sort_by_file_name().into_iter();
        Self { modules: walk.filter_entry(may_hold_modules).flatten().map(DirEntry::into_path).collect() }
    }

    pub fn source_folders(&self) -> Vec<PathBuf> {
        let candidates = self.modules.iter().flat_map(|module| SOURCES.map(|folder| module.join(folder)));
        candidates.filter(|folder| folder.is_dir()).collect()
    }

    pub fn class_folders(&self) -> Vec<PathBuf> {
        let of_module = |module: &PathBuf| {
            // By language, then by source set.
            let gradle = WalkDir::new(module.join("build/classes")).min_depth(2).max_depth(2).sort_by_file_name();
            let maven = ["target/classes", "target/test-classes"].map(|folder| module.join(folder));
            maven.into_iter().chain(gradle.into_iter().flatten().map(DirEntry::into_path))
        };
        self.modules.iter().flat_map(of_module).filter(|folder| folder.is_dir()).collect()
    }
}

fn has(folder: &Path, files: &[&str]) -> bool {
    files.iter().any(|file| folder.join(file).is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn class_folders(files: &[&str], here: &str) -> Vec<String> {
        let top = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| top.path().join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
        let found = Layout::around(&top.path().join(here)).class_folders();
        found.iter().map(|folder| folder.strip_prefix(top.path()).unwrap().display().to_string()).collect()
    }

    #[test]
    fn finds_every_maven_module_from_inside_one() {
        let files = [
            "pom.xml",
            "a/pom.xml",
            "a/target/test-classes/T.class",
            "a/src/it/target/classes/Sample.class",
            "build/pom.xml",
            "build/target/classes/B.class",
        ];
        assert_eq!(class_folders(&files, "a/src"), ["a/target/test-classes", "build/target/classes"]);
    }

    #[test]
    fn finds_gradle_subprojects_without_build_files() {
        let files = ["settings.gradle.kts", "a/build/classes/java/main/A.class", "a/build/classes/kotlin/test/T.class"];
        assert_eq!(class_folders(&files, "a"), ["a/build/classes/java/main", "a/build/classes/kotlin/test"]);
    }
}
