//! A copy of a fixture that is a build, whose tests write their names into a journal.

use super::{Finished, QUICK_START, Workspace, files_under, fixture};
use std::collections::BTreeSet;

/// JUnit 6 with its console launcher, which `add_jars(&["junit"])` brings.
pub const JUNIT: &str = "lib/junit/junit-platform-console-standalone.jar";

pub fn names(lists: &[&[&str]]) -> BTreeSet<String> {
    lists.concat().into_iter().map(str::to_owned).collect()
}

pub struct Project(pub Workspace);

impl Project {
    pub fn new(name: &str) -> Self {
        let project = Self(Workspace::new());
        project.copy(name, ".");
        project.0.write("journal", "");
        project
    }

    pub fn copy(&self, from_fixture: &str, to: &str) {
        let source = fixture(from_fixture);
        for file in files_under(&source) {
            let path = format!("{to}/{}", file.strip_prefix(&source).unwrap().display());
            self.0.write(&path, std::fs::read(&file).unwrap());
        }
    }

    pub fn finish(&self, line: &str) -> Finished {
        let words: Vec<_> = line.split(' ').collect();
        let mut command = if words[0] == "difa-profile" { self.0.difa_command(&[]) } else { self.0.command(words[0]) };
        command.args(&words[1..]).env("JOURNAL", self.0.path("journal"));
        Finished::of(command.env("MAVEN_OPTS", QUICK_START).env("GRADLE_OPTS", QUICK_START))
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Finished {
        self.finish(line).succeeds()
    }

    /// The tests that a command, which must succeed, runs.
    #[track_caller]
    pub fn tests_run_by(&self, line: &str) -> BTreeSet<String> {
        self.take_journal();
        self.run(line);
        self.take_journal()
    }

    /// The tests that ran since the last call.
    pub fn take_journal(&self) -> BTreeSet<String> {
        let journal = self.0.read("journal");
        self.0.write("journal", "");
        journal.lines().map(str::to_owned).collect()
    }

    pub fn recorded(&self) -> BTreeSet<String> {
        self.0.table(&["list"]).into_iter().map(|row| row["test"].clone()).collect()
    }

    /// Writes the file `selection`, by giving all the other tests as audited.
    pub fn select(&self, chosen: &[&str], format: &str) -> Finished {
        let others: String = self.recorded().difference(&names(&[chosen])).map(|name| format!("{name}\n")).collect();
        self.0.write("others", others);
        let finished =
            self.run(&format!("difa-profile select --by random --budget 100% --given others --format {format}"));
        self.0.write("selection", &finished.stdout);
        finished
    }

    pub fn methods(&self, test: &str) -> Vec<String> {
        self.0.table(&["show", test, "--profile", "mc"]).into_iter().map(|row| row["to"].clone()).collect()
    }

    pub fn till_methods(&self, test: &str) -> String {
        let methods = self.methods(test);
        let names = methods.iter().filter_map(|method| method.strip_prefix("shop.Till.")?.split('(').next());
        names.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" ")
    }
}
