//! The user's command, where it starts a build tool.

use crate::tool::names_program;
use crate::tool::{Invocation, Tool};
use crate::tools::TOOLS;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The user's command, changed so that tests do run, and so that no daemon outlives it with the agent inside.
/// `skips_tests` says that the agent will skip some.
pub fn command(words: &[String], scratch: &Path, skips_tests: bool) -> Result<Command> {
    let mut command = Command::new(program_file(&words[0]));
    // A script may start any of them.
    for tool in TOOLS {
        let mut options = std::env::var_os(tool.options_variable).unwrap_or_default();
        options.push(format!(" {}", tool.own_options));
        command.env(tool.options_variable, options);
    }
    let arguments = &words[1..];
    match started_tool(words) {
        Some((tool, program)) => {
            command.args((tool.prepare_arguments)(&Invocation { program, arguments, scratch, skips_tests })?)
        }
        None => command.args(arguments),
    };
    Ok(command)
}

/// The root folder of the build that `command` runs from `here`, if it is a build tool.
pub fn project_root(command: &[String], here: &Path) -> Option<PathBuf> {
    let (tool, _) = started_tool(command)?;
    let start = dunce::canonicalize(here.join(option_value(command, tool.project_options).unwrap_or_default())).ok()?;
    let module = if start.is_file() { start.parent()? } else { &start };
    Some((tool.root)(module).unwrap_or(module).to_owned())
}

/// Whether the command is Maven or Gradle itself.
pub fn starts_build(command: &[String]) -> bool {
    started_tool(command).is_some()
}

/// Whether the command is Gradle itself, which can then be kept from taking a run of some tests for one of all.
pub fn starts_gradle(command: &[String]) -> bool {
    started_tool(command).is_some_and(|(tool, _)| tool.programs == crate::gradle::GRADLE.programs)
}

/// The environment variables that give options to a build's JVMs.
pub fn jvm_option_variables() -> [&'static str; TOOLS.len()] {
    TOOLS.map(|tool| tool.options_variable)
}

/// The files that may, from the build's root.
pub fn jvm_option_files() -> Vec<&'static str> {
    TOOLS.map(|tool| tool.option_files).concat()
}

fn started_tool(command: &[String]) -> Option<(&'static Tool, &'static str)> {
    let first = command.first()?;
    TOOLS.into_iter().find_map(|tool| Some((tool, *tool.programs.iter().find(|name| names_program(first, name))?)))
}

/// Windows itself adds only `.exe`, where its shells also find `mvn.cmd` and `gradlew.bat`.
#[cfg(windows)]
fn program_file(word: &str) -> PathBuf {
    which::which(word).or_else(|_| which::which(Path::new(".").join(word))).unwrap_or_else(|_| word.into())
}

#[cfg(not(windows))]
fn program_file(word: &str) -> PathBuf {
    word.into()
}

fn option_value<'a>(command: &'a [String], names: [&str; 2]) -> Option<&'a str> {
    let separate = command.windows(2).find(|pair| names.contains(&pair[0].as_str())).map(|pair| pair[1].as_str());
    let joined = |word: &'a String| word.split_once('=').filter(|(name, _)| names.contains(name)).map(|pair| pair.1);
    separate.or_else(|| command.iter().find_map(joined))
}

#[cfg(test)]
mod tests {
    use super::project_root;

    #[test]
    fn finds_the_root_from_a_module() {
        let folder = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(folder.path()).unwrap();
        std::fs::create_dir_all(top.join("build/module")).unwrap();
        for file in ["build/pom.xml", "build/module/pom.xml", "build/settings.gradle.kts"] {
            std::fs::write(top.join(file), "").unwrap();
        }
        let root =
            |line: &str, here| project_root(&line.split(' ').map(String::from).collect::<Vec<_>>(), &top.join(here));
        assert_eq!(root("mvn test", "build/module"), Some(top.join("build")));
        assert_eq!(root("./mvnw -f build/module/pom.xml test", ""), Some(top.join("build")));
        assert_eq!(root("gradle --project-dir=build/module test", ""), Some(top.join("build")));
        assert_eq!(root("MVN.cmd test", "build/module"), Some(top.join("build")));
        assert_eq!(root("./gradlew.bat test", "build/module"), Some(top.join("build")));
        assert_eq!(root("java Main", "build"), None);
    }
}
