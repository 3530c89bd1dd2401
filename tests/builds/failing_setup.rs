//! A failure outside the tests themselves. Comments in `fixtures/failing` say what `list` must show.

use super::project::{Project, QUICK_START};
use crate::support::{Jdk, files_under};

const CONSOLE: &str = "org.junit.platform.console.ConsoleLauncher execute";

#[test]
fn the_tests_that_a_failed_set_up_or_tear_down_hits_have_failed() {
    let project = Project::new("failing");
    project.run("mvn -B -q dependency:copy");
    let testng = "org.testng.TestNG -usedefaultlisteners false -testclass";
    for (sources, jars, command) in [
        ("jupiter", "lib/junit/*", format!("{CONSOLE} --scan-classpath")),
        ("four", "lib/junit/*", "org.junit.runner.JUnitCore Four".into()),
        ("four", "lib/junit/*", format!("{CONSOLE} --select-class Four")),
        ("ng", "lib/testng7/*:lib/testng/*", format!("{testng} Ng")),
        ("ng", "lib/testng6/*:lib/testng/*", format!("{testng} Ng")),
        ("ngtest", "lib/testng6/*:lib/testng/*", format!("{testng} Last")),
        ("ngtest", "lib/testng7/*:lib/testng/*", format!("{testng} Last")),
        ("ngsuite", "lib/testng7/*:lib/testng/*", format!("{testng} Last")),
    ] {
        let (folder, classes) = (project.0.path(sources), format!("classes/{sources}"));
        if !project.0.path(&classes).exists() {
            project.0.compile(&Jdk::default(), &folder, &classes, &["-cp", jars]);
        }
        let source = std::fs::read_to_string(&files_under(&folder)[0]).unwrap();
        let mut expected: Vec<_> = source.lines().filter_map(|line| Some(line.split_once("// ")?.1)).collect();
        expected.sort();

        let java = format!("java {QUICK_START} -cp {jars}:{classes} {command}");
        let failed = expected.iter().filter(|test| test.contains(" fail ")).count();
        let finished = project.finish(&format!("difa-profile run --exclude com.* --exclude org.* -- {java}"));
        assert_eq!(project.0.tests(), expected, "from {command}: {finished:#?}");
        assert!(!finished.stderr.contains("error: "), "{}", finished.stderr);
        finished.says(&format!("{failed} failed)"));
        std::fs::remove_dir_all(project.0.path(".difa")).unwrap();
    }
}

#[test]
fn following_a_framework_keeps_none_of_its_classes_alive() {
    let project = Project::new("failing");
    project.run("mvn -B -q dependency:copy");
    let jars = ["junit", "testng7", "testng"].map(|folder| files_under(&project.0.path("lib").join(folder))).concat();
    let jars: Vec<_> = jars.iter().map(|jar| jar.to_str().unwrap()).collect();
    for folder in ["four", "jupiter", "ng"] {
        project.copy(&format!("failing/{folder}"), "unloading");
    }
    project.0.compile(&Jdk::default(), &project.0.path("unloading"), "classes", &["-cp", &jars.join(":")]);
    let java = format!("java {QUICK_START} -cp classes Unloading classes {}", jars.join(" "));
    project.run(&format!("difa-profile run --exclude com.* --exclude org.* -- {java}")).says("Recorded 16 tests");
}
