//! A stamp that Spring Boot loads selects only the tests that ask for a changed value. On `fixtures/stamps`.

use crate::support::project::{JUNIT, Project};
use crate::support::{Finished, Jdk, QUICK_START, Shared, Snapshot};

const GIT: &str = "resources/git.properties";
const BUILD: &str = "resources/META-INF/build-info.properties";

static RECORDED: Shared<Snapshot> = Shared::new(|| {
    let project = Project::new("stamps");
    project.0.add_jars(&["junit", "boot"]);
    let jars = format!("{JUNIT}:lib/boot/*");
    project.0.compile(&Jdk::default(), &project.0.path("src"), "classes", &["-cp", &jars]);
    gate(&project, "").succeeds().says("Ran 8 tests");
    project.0.snapshot()
});

/// A later property replaces an earlier.
fn gate(project: &Project, property: &str) -> Finished {
    let launcher = "org.junit.platform.console.ConsoleLauncher execute --select-class stamps.InfoTest";
    let properties = format!("-Dgit.tag=v1 -Dgit.dirty=false -Dgit.time=1 {property}");
    let java = format!("java {QUICK_START} {} -cp classes:resources:{JUNIT}:lib/boot/* {launcher}", properties.trim());
    project.finish(&format!("difa-profile run --affected --include stamps.* -- {java}"))
}

/// The methods' names, sorted.
fn affected_by(file: &str, old: &str, new: &str) -> String {
    let project = Project(RECORDED.restore());
    project.0.edit(file, old, new);
    let found = project.run("difa-profile affected --classes classes").stdout;
    let mut names: Vec<_> = found.lines().map(|test| test.trim_start_matches("stamps.InfoTest#")).collect();
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn a_new_commit_selects_those_that_ask_for_it_or_for_every_value() {
    assert_eq!(affected_by(GIT, "1111", "2222"), "commit listsGit");
}

#[test]
fn a_new_version_selects_those_that_ask_for_it_or_for_every_value() {
    assert_eq!(affected_by(BUILD, "1.0", "1.1"), "exportsBuild version");
}

#[test]
fn a_new_time_selects_only_the_test_that_asks_for_every_value() {
    assert_eq!(affected_by(BUILD, "2020", "2021"), "exportsBuild");
}

#[test]
fn a_stamp_in_a_system_property_selects_no_test_for_its_context_alone() {
    gate(&Project(RECORDED.restore()), "-Dgit.time=2").succeeds().says("Ran 1 test and skipped 7");
}

#[test]
fn a_stamp_in_a_system_property_selects_those_that_may_ask_for_it() {
    let finished = gate(&Project(RECORDED.restore()), "-Dgit.tag=none -Dgit.dirty=true");
    finished.exits_with(1).says("#asksSpring: fail").says("#asksTheMap: fail");
}
