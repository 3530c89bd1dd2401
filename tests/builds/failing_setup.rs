//! A failure outside the tests themselves. Comments in `fixtures/failing` say what `list` must show.

use crate::support::project::Project;
use crate::support::{Jdk, QUICK_START, Workspace, files_under, fixture};

const CONSOLE: &str = "org.junit.platform.console.ConsoleLauncher execute";
const TEST_NG: &str = "org.testng.TestNG -usedefaultlisteners false -testclass";

/// Runs the class of `fixtures/failing/SOURCES` with these folders of jars.
fn check(sources: &str, jars: &[&str], command: &str) {
    let (workspace, sources) = (Workspace::new(), format!("failing/{sources}"));
    workspace.add_jars(jars);
    let jars = Vec::from_iter(jars.iter().map(|folder| format!("lib/{folder}/*"))).join(":");
    let project = Project(workspace.and_classes(&sources, &["-cp", &jars]));
    let source = std::fs::read_to_string(&files_under(&fixture(&sources))[0]).unwrap();
    let mut expected: Vec<_> = source.lines().filter_map(|line| Some(line.split_once("// ")?.1)).collect();
    expected.sort();

    let java = format!("java {QUICK_START} -cp {jars}:classes {command}");
    let failed = expected.iter().filter(|test| test.contains(" fail ")).count();
    let finished = project.finish(&format!("difa-profile run --exclude com.* --exclude org.* -- {java}"));
    assert_eq!(project.0.tests(), expected, "{finished:#?}");
    assert!(!finished.stderr.contains("error: "), "{}", finished.stderr);
    finished.says(&format!("{failed} failed)"));
}

#[test]
fn the_tests_that_it_hits_have_failed_under_jupiter() {
    check("jupiter", &["junit"], &format!("{CONSOLE} --scan-classpath"));
}

#[test]
fn the_tests_that_it_hits_have_failed_under_junit_4() {
    check("four", &["junit"], "org.junit.runner.JUnitCore Four");
}

#[test]
fn the_tests_that_it_hits_have_failed_under_the_vintage_engine() {
    check("four", &["junit"], &format!("{CONSOLE} --select-class Four"));
}

#[test]
fn the_tests_that_it_hits_have_failed_under_test_ng_7() {
    check("ng", &["testng7", "testng"], &format!("{TEST_NG} Ng"));
}

#[test]
fn the_tests_that_it_hits_have_failed_under_test_ng_6() {
    check("ng", &["testng6", "testng"], &format!("{TEST_NG} Ng"));
}

#[test]
fn a_failure_around_a_test_tag_fails_its_tests_under_test_ng_6() {
    check("ngtest", &["testng6", "testng"], &format!("{TEST_NG} Last"));
}

#[test]
fn a_failure_around_a_test_tag_fails_its_tests_under_test_ng_7() {
    check("ngtest", &["testng7", "testng"], &format!("{TEST_NG} Last"));
}

#[test]
fn a_failure_around_a_suite_fails_its_tests_under_test_ng_7() {
    check("ngsuite", &["testng7", "testng"], &format!("{TEST_NG} Last"));
}

#[test]
fn following_a_framework_keeps_none_of_its_classes_alive() {
    let project = Project::new("failing");
    project.0.add_jars(&["junit", "testng7", "testng"]);
    let jars = ["junit", "testng7", "testng"].map(|folder| files_under(&project.0.path("lib").join(folder))).concat();
    let jars: Vec<_> = jars.iter().map(|jar| jar.to_str().unwrap()).collect();
    for folder in ["four", "jupiter", "ng"] {
        project.copy(&format!("failing/{folder}"), "unloading");
    }
    project.0.compile(&Jdk::default(), &project.0.path("unloading"), "classes", &["-cp", &jars.join(":")]);
    let java = format!("java {QUICK_START} -cp classes Unloading classes {}", jars.join(" "));
    project.run(&format!("difa-profile run --exclude com.* --exclude org.* -- {java}")).says("Recorded 16 tests");
}
