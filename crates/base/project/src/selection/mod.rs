//! Files from which a tool runs the chosen tests.
//!
//! | Property | Meaning |
//! |---|---|
//! | `class`, `method`, `parameters` | the test's Java class, and its method if it is one |
//! | `within` | the classes and JUnit 4 suites around it, apart by spaces |
//! | `id` | JUnit's unique id, where that selects the test and its method would not |
//! | `suffixed` | JUnit 4 adds to the method's name |
//! | `reportedClass`, `member` | what JUnit 4 gives as the class and method of a test that is none |
//! | `unfiltered` | it ran on the JUnit Platform, which knows it by no method |
//! | `onlyByClass` | the console launcher cannot select less than its class |
//! | `suites`, `repeatingSuites` | the JUnit Platform's suites that hold it; those whose tests all run without them too |
//! | `plugin` | `failsafe`, if that ran it |
//! | `declaredBy`, `superclasses`, `groups`, `needsGroups`, `needsMethods` | TestNG's |

mod bundles;
mod console;
mod exclusion;
mod file;
mod prerequisites;
#[cfg(test)]
mod tests;

pub use bundles::Bundles;
pub(crate) use exclusion::{ExclusionFormat, Exclusions};
pub use file::SelectionFile;

use crate::tool::has_any;
use crate::{gradle, maven};
use anyhow::{Result, ensure};
use difa_model::TestHeader;
use std::path::Path;

/// A class and one of its methods: the least that Maven and Gradle can select.
pub(crate) type Method<'a> = (&'a str, &'a str);

/// A tool that can run a selection.
#[derive(Clone, Copy)]
pub enum Launcher {
    Maven,
    Gradle,
    Console,
}

impl Launcher {
    /// Those that have a build in `folder`, or else all.
    pub fn likely_in(folder: &Path) -> Vec<Self> {
        let tools = [(Self::Maven, &maven::MAVEN), (Self::Gradle, &gradle::GRADLE)];
        let here: Vec<_> =
            tools.iter().filter(|(_, tool)| has_any(folder, tool.build_files)).map(|(launcher, _)| *launcher).collect();
        if here.is_empty() { vec![Self::Maven, Self::Gradle, Self::Console] } else { here }
    }

    pub fn name(self) -> &'static str {
        ["Maven", "Gradle", "JUnit's console launcher"][self as usize]
    }

    /// The command that runs the tests of the build in `folder`. `known` is all of the store.
    pub fn test_command(self, known: &[&TestHeader], folder: &Path) -> String {
        let program = |wrapper: &str, tool: &str| match has_any(folder, &[wrapper]) {
            true => format!("./{wrapper}"),
            false => tool.to_owned(),
        };
        match self {
            Self::Maven if maven::uses_failsafe(known) => program("mvnw", "mvn") + " verify",
            Self::Maven => program("mvnw", "mvn") + " test",
            Self::Gradle => program("gradlew", "gradle") + " test",
            Self::Console => {
                "java -jar junit-platform-console-standalone.jar execute -cp CLASSES --scan-classpath".into()
            }
        }
    }

    /// What to tell a user for whom the usual command would not run all of the selection.
    pub fn advice(self, known: &[&TestHeader]) -> Option<String> {
        (matches!(self, Self::Maven) && maven::uses_failsafe(known))
            .then(|| format!("Failsafe runs some of these tests, so use: {}", maven::command_to_run(known, "FILE")))
    }

    /// `known` is all of the store.
    pub fn bundles(self, known: &[&TestHeader]) -> Bundles {
        match self {
            Self::Maven => maven::ExcludesFile::bundles(known),
            Self::Gradle => gradle::FilterScript::bundles(known),
            Self::Console => Bundles::by_key(known, console::selector_of),
        }
    }

    /// `known` is all of the store.
    pub fn select<'a>(self, known: &[&'a TestHeader], chosen: Vec<&'a TestHeader>) -> Result<SelectionFile> {
        ensure!(
            known.iter().any(|test| test.identity.class().or(test.identity.unique_id.as_deref()).is_some()),
            "the store has no JUnit or TestNG tests to select from: record some with `difa-profile run -- mvn test`"
        );
        let needed = prerequisites::with_prerequisites(known, chosen);
        match self {
            Self::Maven => Ok(maven::ExcludesFile::select(known, needed)),
            Self::Gradle => Ok(gradle::FilterScript::select(known, needed)),
            Self::Console => console::arguments_file(known, &needed),
        }
    }
}
