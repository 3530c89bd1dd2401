//! Spring, Spock, Kotest, Cucumber, JUnitParams, suites and Failsafe, on `fixtures/frameworks`. Compiling them is slow, so
//! one recording serves every check.

use super::project::{Project, QUICK_START, names};
use crate::support::Jdk;
use std::collections::BTreeSet;

const SPRING: &[&str] = &["shop.FirstSpringTest#sells", "shop.SecondSpringTest#sells", "shop.ThirdSpringTest#sells"];
const KOTEST: &[&str] = &["shop.KotestTest#sells", "shop.KotestTest#rows/1", "shop.KotestTest#rows/2"];

const CHOSEN_ON_PLATFORM: &[&str] =
    &["shop.SpockTest#sells (for cash)", "shop.SpockTest#row #row[2]", "shop.KotestTest#rows/1", "shop.WholeIT#sells"];
const CHOSEN_ELSEWHERE: &[&str] = &["Till (busy)#pay (cash)", "shop.ParamsTest#named[1]", "shop.GroupsTest#sells"];

/// What Maven and Gradle cannot run apart from the chosen tests, or leave out.
const INSEPARABLE: &[&str] =
    &["shop.SpockTest#row #row[1]", "shop.ParamsTest#named[2]", "shop.GroupsTest#opens", "shop.Hidden#sells"];

#[test]
fn other_frameworks_are_profiled_and_run_a_selection() {
    let project = Project::new("frameworks");
    project.copy("shop/core/src/main", "core/src/main");
    let show_settings = "-Dorg.slf4j.simpleLogger.log.org.apache.maven.plugin.internal.DefaultMavenPluginManager=debug";
    let recorded =
        project.run(&format!("difa-profile run -- mvn -B {show_settings} verify dependency:build-classpath"));
    assert!(!recorded.stderr.contains("warning: "), "{}", recorded.stderr);
    assert!(recorded.stdout.contains("useDaemon = false"), "Kotlin's compiler may use its daemon");
    check_profiles(&project);
    check_build_tools(&project);
    check_console_launcher(&project);
    check_skipping(&project);
    check_affected(&project);
}

fn check_profiles(project: &Project) {
    let ran = project.take_journal();
    assert_eq!(ran.len(), 29);
    assert_eq!(project.0.tests(), ran.iter().map(|name| format!("{name} pass ok")).collect::<Vec<_>>());
    for (test, methods) in [
        ("shop.SpockTest#sells (for cash)", "<init> sell"),
        ("shop.SpockTest#row #row[1]", "<init> sell"),
        ("shop.SpockTest#row #row[2]", "<init> refund"),
        ("shop.KotestTest#rows/1", "<init> sell"),
        ("shop.KotestTest#rows/2", "<init> refund"),
        ("shop.ParamsTest#named[2]", "<init> sell"),
        ("Till (busy)#pay (card)", "<init> sell"),
        ("shop.GroupsTest#sells", "<init> sell"),
        ("shop.GeneratingTest#sells", "<init> sell"),
    ] {
        assert_eq!(project.till_methods(test), methods, "in {test}");
    }
    let methods = project.methods("shop.GeneratingTest#sells");
    assert!(!methods.iter().any(|method| method.starts_with("shop.MadeUp")), "{methods:?}");

    // The context takes two seconds to start.
    for test in project.0.table(&["list"]).iter().filter(|test| SPRING.contains(&test["test"].as_str())) {
        assert_eq!(project.till_methods(&test["test"]), "sell");
        assert!(test["seconds"].parse::<f64>().unwrap() < 2.0, "{test:?}");
    }
}

fn check_build_tools(project: &Project) {
    let chosen = [CHOSEN_ON_PLATFORM, CHOSEN_ELSEWHERE].concat();
    let expected = names(&[&chosen, INSEPARABLE, KOTEST]);
    let count = format!("This runs {} of", expected.len());
    let options = "-Dsurefire.excludesFile=FILE -Dfailsafe.excludesFile=FILE";
    project.select(&chosen, "surefire").says(&count).says(&format!("mvn verify {options}"));
    let options = options.replace("FILE", project.0.path("selection").to_str().unwrap());
    // These are the goals of `verify` that run tests.
    project.run(&format!("mvn -B -q jar:jar surefire:test {options}"));
    project.run(&format!("mvn -B -q -pl core,platform jar:jar failsafe:integration-test failsafe:verify {options}"));
    assert_eq!(project.take_journal(), expected);

    if project.has_gradle() {
        project.select(&chosen, "gradle").says(&count);
        project.run("gradle --no-daemon test --init-script selection");
        assert_eq!(project.take_journal(), expected);
    }
}

fn check_console_launcher(project: &Project) {
    let class_path = format!("platform/target/test-classes:{}", project.0.read("platform/target/dependencies"));
    let expected = names(&[CHOSEN_ON_PLATFORM, KOTEST]);
    project.select(CHOSEN_ON_PLATFORM, "junit").says(&format!("This runs {} of", expected.len()));
    project.run(&format!(
        "java {QUICK_START} -cp {class_path} org.junit.platform.console.ConsoleLauncher execute @selection"
    ));
    assert_eq!(project.take_journal(), expected);
}

fn check_skipping(project: &Project) {
    let run = |chosen: &[&str], module: &str, main: &str| {
        project.0.write("list", chosen.join("\n"));
        let class_path =
            format!("{module}/target/test-classes:{}", project.0.read(&format!("{module}/target/dependencies")));
        project.run(&format!("difa-profile run --only list --no-record -- java {QUICK_START} -cp {class_path} {main}"));
        project.take_journal()
    };
    let launcher = "org.junit.platform.console.ConsoleLauncher execute --select-package shop --include-classname .*";
    let chosen = ["shop.SpockTest#row #row[2]", "shop.WholeIT#sells"];
    assert_eq!(run(&chosen, "platform", launcher), names(&[&chosen]));
    let core = "org.junit.runner.JUnitCore shop.CucumberTest shop.ParamsTest";
    assert_eq!(
        run(&CHOSEN_ELSEWHERE[..2], "runners", core),
        names(&[&CHOSEN_ELSEWHERE[..2], &["shop.ParamsTest#named[2]"]])
    );
    let test_ng = "org.testng.TestNG -testclass shop.GroupsTest";
    assert_eq!(
        run(&["shop.GroupsTest#sells"], "ng", test_ng),
        names(&[&["shop.GroupsTest#sells", "shop.GroupsTest#opens"]])
    );
    assert_eq!(run(&["shop.GroupsTest#opens"], "ng", test_ng), names(&[&["shop.GroupsTest#opens"]]));
}

fn check_affected(project: &Project) {
    let till = "core/src/main/java/shop/Till.java";
    let source = project.0.read(till);
    let affected_by = |method: &str| {
        let edited = project
            .0
            .write(till, source.replace(&format!("{method}() {{}}"), &format!("{method}() {{ System.gc(); }}")));
        project.0.compile(&Jdk::default(), &edited, "core/target/classes", &["--release", "17"]);
        project.run("difa-profile affected").stdout.lines().map(str::to_owned).collect::<BTreeSet<_>>()
    };
    assert_eq!(project.run("difa-profile affected").stdout, "");
    assert_eq!(affected_by("unlock"), names(&[SPRING]));
    assert_eq!(affected_by("open"), names(&[KOTEST]));
}
