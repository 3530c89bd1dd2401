//! Spring, Spock, Kotest, Cucumber, JUnitParams, suites and Failsafe, on `fixtures/frameworks`. Compiling them is slow, so
//! one recording serves every step.

use crate::support::project::{Project, names};
use crate::support::{Finished, Jdk, QUICK_START, has_gradle, history};
use std::collections::BTreeSet;

const SPRING: &[&str] = &["shop.FirstSpringTest#sells", "shop.SecondSpringTest#sells", "shop.ThirdSpringTest#sells"];
const KOTEST: &[&str] = &["shop.KotestTest#sells", "shop.KotestTest#rows/1", "shop.KotestTest#rows/2"];

const CHOSEN_ON_PLATFORM: &[&str] =
    &["shop.SpockTest#sells (for cash)", "shop.SpockTest#row #row[2]", "shop.KotestTest#rows/1", "shop.WholeIT#sells"];
const CHOSEN_ELSEWHERE: &[&str] = &["Till (busy)#pay (cash)", "shop.ParamsTest#named[1]", "shop.GroupsTest#sells"];

/// What Maven and Gradle cannot run apart from the chosen tests, or leave out.
const INSEPARABLE: &[&str] =
    &["shop.SpockTest#row #row[1]", "shop.ParamsTest#named[2]", "shop.GroupsTest#opens", "shop.Hidden#sells"];

const TILL: &str = "core/src/main/java/shop/Till.java";
const TEST_NG: &str = "org.testng.TestNG -testclass shop.GroupsTest";

history! {
    one_build: Recorded::new() =>
    recording_gives_no_warning,
    kotlins_compiler_uses_no_daemon,
    every_test_that_ran_is_recorded,
    each_test_has_its_own_methods,
    a_generated_class_is_left_out,
    the_start_of_a_spring_context_is_no_part_of_a_test,
    surefire_and_failsafe_run_a_selection,
    gradle_runs_a_selection,
    the_console_launcher_runs_a_selection,
    a_list_runs_one_row_of_spock,
    a_list_runs_a_scenario_of_cucumber_and_a_method_of_junit_params,
    a_list_runs_a_test_of_test_ng_with_the_group_that_it_needs,
    a_list_runs_a_test_of_test_ng_without_those_that_need_it,
    an_unchanged_build_affects_no_test,
    the_start_of_a_spring_context_affects_all_that_share_it,
    the_set_up_of_a_kotest_spec_affects_all_its_tests,
}

struct Recorded {
    project: Project,
    build: Finished,
    ran: BTreeSet<String>,
}

impl Recorded {
    fn new() -> Self {
        let project = Project::new("frameworks");
        project.copy("shop/core/src/main", "core/src/main");
        let show_settings =
            "-Dorg.slf4j.simpleLogger.log.org.apache.maven.plugin.internal.DefaultMavenPluginManager=debug";
        let build =
            project.run(&format!("difa-profile run -- mvn -B {show_settings} verify dependency:build-classpath"));
        Self { ran: project.take_journal(), project, build }
    }

    fn java(&self, module: &str) -> String {
        let jars = self.project.0.read(&format!("{module}/target/dependencies"));
        format!("java {QUICK_START} -cp {module}/target/test-classes:{jars}")
    }

    /// Gives what `select` said, and the tests that a build tool must then run.
    fn select_for_build_tool(&self, format: &str) -> (Finished, BTreeSet<String>) {
        let chosen = [CHOSEN_ON_PLATFORM, CHOSEN_ELSEWHERE].concat();
        let expected = names(&[&chosen, INSEPARABLE, KOTEST]);
        (self.project.select(&chosen, format).says(&format!("This runs {} of", expected.len())), expected)
    }

    fn run_only(&self, chosen: &[&str], module: &str, main: &str) -> BTreeSet<String> {
        self.project.0.write("list", chosen.join("\n"));
        self.project.tests_run_by(&format!("difa-profile run --only list --no-record -- {} {main}", self.java(module)))
    }

    /// When only this method of the program differs from the recording.
    fn affected_by(&self, method: &str) -> BTreeSet<String> {
        let workspace = &self.project.0;
        self.project.copy("shop/core/src/main", "core/src/main");
        workspace.edit(TILL, &format!("{method}() {{}}"), &format!("{method}() {{ System.gc(); }}"));
        workspace.compile(&Jdk::default(), &workspace.path(TILL), "core/target/classes", &["--release", "17"]);
        self.project.run("difa-profile affected").stdout.lines().map(str::to_owned).collect()
    }
}

fn recording_gives_no_warning(Recorded { build, .. }: &Recorded) {
    assert!(!build.stderr.contains("warning: "), "{}", build.stderr);
}

fn kotlins_compiler_uses_no_daemon(Recorded { build, .. }: &Recorded) {
    assert!(build.stdout.contains("useDaemon = false"));
}

fn every_test_that_ran_is_recorded(Recorded { project, ran, .. }: &Recorded) {
    assert_eq!(ran.len(), 29);
    assert_eq!(project.0.tests(), ran.iter().map(|name| format!("{name} pass ok")).collect::<Vec<_>>());
}

fn each_test_has_its_own_methods(Recorded { project, .. }: &Recorded) {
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
}

fn a_generated_class_is_left_out(Recorded { project, .. }: &Recorded) {
    let methods = project.methods("shop.GeneratingTest#sells");
    assert!(!methods.iter().any(|method| method.starts_with("shop.MadeUp")), "{methods:?}");
}

/// The context takes two seconds to start.
fn the_start_of_a_spring_context_is_no_part_of_a_test(Recorded { project, .. }: &Recorded) {
    let tests = project.0.table(&["list"]);
    for name in SPRING {
        let test = tests.iter().find(|test| test["test"] == *name).unwrap();
        assert_eq!(project.till_methods(name), "sell");
        assert!(test["seconds"].parse::<f64>().unwrap() < 2.0, "{test:?}");
    }
}

fn surefire_and_failsafe_run_a_selection(recorded: &Recorded) {
    let (project, (selected, expected)) = (&recorded.project, recorded.select_for_build_tool("surefire"));
    let options = "-Dsurefire.excludesFile=FILE -Dfailsafe.excludesFile=FILE";
    selected.says(&format!("mvn verify {options}"));
    let options = options.replace("FILE", project.0.path("selection").to_str().unwrap());
    // These are the goals of `verify` that run tests.
    let by_surefire = project.tests_run_by(&format!("mvn -B -q jar:jar surefire:test {options}"));
    let failsafe = format!("mvn -B -q -pl core,platform jar:jar failsafe:integration-test failsafe:verify {options}");
    assert_eq!(&by_surefire | &project.tests_run_by(&failsafe), expected);
}

fn gradle_runs_a_selection(recorded: &Recorded) {
    if has_gradle() {
        let (_, expected) = recorded.select_for_build_tool("gradle");
        assert_eq!(recorded.project.tests_run_by("gradle --no-daemon test --init-script selection"), expected);
    }
}

fn the_console_launcher_runs_a_selection(recorded: &Recorded) {
    let expected = names(&[CHOSEN_ON_PLATFORM, KOTEST]);
    recorded.project.select(CHOSEN_ON_PLATFORM, "junit").says(&format!("This runs {} of", expected.len()));
    let launcher = format!("{} org.junit.platform.console.ConsoleLauncher execute", recorded.java("platform"));
    assert_eq!(recorded.project.tests_run_by(&format!("{launcher} @selection")), expected);
}

fn a_list_runs_one_row_of_spock(recorded: &Recorded) {
    let launcher = "org.junit.platform.console.ConsoleLauncher execute --select-package shop --include-classname .*";
    let chosen = ["shop.SpockTest#row #row[2]", "shop.WholeIT#sells"];
    assert_eq!(recorded.run_only(&chosen, "platform", launcher), names(&[&chosen]));
}

fn a_list_runs_a_scenario_of_cucumber_and_a_method_of_junit_params(recorded: &Recorded) {
    let (chosen, core) = (&CHOSEN_ELSEWHERE[..2], "org.junit.runner.JUnitCore shop.CucumberTest shop.ParamsTest");
    assert_eq!(recorded.run_only(chosen, "runners", core), names(&[chosen, &["shop.ParamsTest#named[2]"]]));
}

fn a_list_runs_a_test_of_test_ng_with_the_group_that_it_needs(recorded: &Recorded) {
    let ran = recorded.run_only(&["shop.GroupsTest#sells"], "ng", TEST_NG);
    assert_eq!(ran, names(&[&["shop.GroupsTest#sells", "shop.GroupsTest#opens"]]));
}

fn a_list_runs_a_test_of_test_ng_without_those_that_need_it(recorded: &Recorded) {
    assert_eq!(recorded.run_only(&["shop.GroupsTest#opens"], "ng", TEST_NG), names(&[&["shop.GroupsTest#opens"]]));
}

fn an_unchanged_build_affects_no_test(recorded: &Recorded) {
    assert_eq!(recorded.project.run("difa-profile affected").stdout, "");
}

fn the_start_of_a_spring_context_affects_all_that_share_it(recorded: &Recorded) {
    assert_eq!(recorded.affected_by("unlock"), names(&[SPRING]));
}

fn the_set_up_of_a_kotest_spec_affects_all_its_tests(recorded: &Recorded) {
    assert_eq!(recorded.affected_by("open"), names(&[KOTEST]));
}
