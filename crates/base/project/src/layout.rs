//! Where a build keeps sources and classes.

use crate::tool::{Tool, has_any};
use crate::tools::TOOLS;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub struct Layout {
    /// Every folder that may be a module. A Gradle subproject needs no build file.
    modules: Vec<PathBuf>,
}

impl Layout {
    /// Of the build that the absolute path `here` lies in. Outside a build, `here` counts as the only module.
    pub fn around(here: &Path) -> Self {
        let root = Self::root_around(here);
        if !has_build_file(root) {
            return Self { modules: vec![here.to_owned()] };
        }
        let walk = WalkDir::new(root).sort_by_file_name().into_iter();
        Self { modules: walk.filter_entry(may_hold_modules).flatten().map(DirEntry::into_path).collect() }
    }

    /// The top folder of that build, or else `here`.
    pub fn root_around(here: &Path) -> &Path {
        let Some(module) = here.ancestors().find(|folder| has_build_file(folder)) else { return here };
        TOOLS.iter().find_map(|tool| (tool.root)(module)).unwrap_or(module)
    }

    /// The files that say what the tests' JVMs get: dependencies, options and system properties.
    pub(crate) fn configuration_files(&self, tools: &[&Tool], is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let names =
            || tools.iter().flat_map(|tool| [tool.build_files, tool.option_files, tool.other_settings].concat());
        let modules = self.modules.iter().filter(|module| is_wanted(module));
        let files = modules.flat_map(|module| names().map(|name| module.join(name))).flat_map(WalkDir::new).flatten();
        files.map(DirEntry::into_path).filter(|file| file.is_file()).collect()
    }

    pub fn source_folders(&self) -> Vec<PathBuf> {
        let folders = || ["src"].iter().chain(TOOLS.iter().flat_map(|tool| tool.generated_sources));
        let candidates = self.modules.iter().flat_map(|module| folders().map(|folder| module.join(folder)));
        candidates.filter(|folder| folder.is_dir()).collect()
    }

    /// Such as `src/main/resources`.
    pub fn resource_folders(&self) -> Vec<PathBuf> {
        let sets = self.modules.iter().flat_map(|module| WalkDir::new(module.join("src")).min_depth(1).max_depth(1));
        sets.flatten().map(|set| set.path().join("resources")).filter(|folder| folder.is_dir()).collect()
    }

    pub fn class_folders(&self) -> Vec<PathBuf> {
        let candidates =
            self.modules.iter().flat_map(|module| TOOLS.iter().flat_map(|tool| (tool.class_folders)(module)));
        candidates.filter(|folder| folder.is_dir()).collect()
    }

    /// Without those of tests.
    pub fn main_class_folders(&self) -> Vec<PathBuf> {
        let is_main = |folder: &PathBuf| {
            let location = crate::location_of_folder(folder);
            TOOLS
                .iter()
                .flat_map(|tool| tool.program_locations)
                .any(|pattern| difa_model::matches_wildcard(pattern, &location))
        };
        self.class_folders().into_iter().filter(is_main).collect()
    }
}

fn may_hold_modules(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_contents = ["src", "node_modules"].contains(&&*name) || TOOLS.iter().any(|tool| tool.output_folder == name);
    entry.depth() == 0
        || entry.file_type().is_dir() && !name.starts_with('.') && (!is_contents || has_build_file(entry.path()))
}

fn has_build_file(folder: &Path) -> bool {
    TOOLS.iter().any(|tool| has_any(folder, tool.build_files))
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
