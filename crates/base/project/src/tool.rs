//! What must be said of a build tool.

use anyhow::Result;
use std::path::{Path, PathBuf};

/// Patterns have the wildcards of `--include`, and locations are written as in a URL.
pub struct Tool {
    /// The commands that start it.
    pub programs: &'static [&'static str],
    /// Its options that say where the build is.
    pub project_options: [&'static str; 2],
    /// Any of these makes a folder a part of a build.
    pub build_files: &'static [&'static str],
    /// The root of the build that a folder lies in.
    pub root: fn(&Path) -> Option<&Path>,
    /// The environment variable, and the files, that may hold options for its JVMs.
    pub options_variable: &'static str,
    pub option_files: &'static [&'static str],
    /// Further files and folders that may set versions or properties.
    pub other_settings: &'static [&'static str],
    /// Options for that variable, which keep daemons and caches of test results away even where a script starts the tool.
    pub own_options: &'static str,
    /// For a command that is the tool itself: arguments with which tests do run, and no daemon stays.
    pub prepare_arguments: fn(&Invocation) -> Result<Vec<std::ffi::OsString>>,
    /// Main classes and jars of its JVMs in which no test ever runs.
    pub testless_jvms: &'static [&'static str],
    /// Those of its other JVMs.
    pub test_jvms: &'static [&'static str],
    /// The folder of a module that it writes to.
    pub output_folder: &'static str,
    pub jar_folder: &'static str,
    pub generated_sources: &'static [&'static str],
    pub program_locations: &'static [&'static str],
    pub test_locations: &'static [&'static str],
    /// Where a module's classes may be.
    pub class_folders: fn(&Path) -> Vec<PathBuf>,
}

pub struct Invocation<'a> {
    /// One of the tool's `programs`.
    pub program: &'a str,
    pub arguments: &'a [String],
    /// A folder that lasts as long as the command.
    pub scratch: &'a Path,
    pub skips_tests: bool,
}

pub fn has_any(folder: &Path, files: &[&str]) -> bool {
    files.iter().any(|file| folder.join(file).is_file())
}

/// Whether a command's first word starts the program `name`, as `C:\bin\MVN.cmd` does `mvn`.
pub fn names_program(word: &str, name: &str) -> bool {
    let file = Path::new(word).file_name().unwrap_or_default();
    ["", ".cmd", ".bat", ".exe"].iter().any(|ending| file.eq_ignore_ascii_case(format!("{name}{ending}")))
}
