//! A time limit gives the plain build's verdict, on `fixtures/time-limits`.

use super::project::{Project, QUICK_START};
use crate::support::Finished;

#[test]
fn jupiter_judges_time_as_without_tracing() {
    let project = Project::new("time-limits");
    let build = project.finish("difa-profile run -- mvn -B test").exits_with(1);
    assert!(build.stdout.contains("Tests run: 7, Failures: 2, Errors: 1"), "{}", build.stdout);
    let expected = [
        "busy.JupiterTest#asserts pass ok",
        "busy.JupiterTest#assertsLate fail ok",
        "busy.JupiterTest#deepIfTraced pass incomplete",
        "busy.JupiterTest#late fail ok",
        "busy.JupiterTest#lateIfTraced pass ok",
        "busy.JupiterTest#ownLimit pass incomplete",
        "busy.JupiterTest#sleeps fail ok",
    ];
    assert_eq!(project.0.tests(), expected);
    assert!(project.methods("busy.JupiterTest#lateIfTraced").contains(&"busy.Work.done()V".into()));
    assert!(build.stdout.contains("late() timed out after 1 second"), "{}", build.stdout);
    assert_eq!(project.0.read("journal"), "slept\n", "a test that only waits runs once");
}

#[test]
fn junit_4_judges_time_as_without_tracing() {
    let run = run_class("org.junit.runner.JUnitCore", "busy.FourTest");
    assert!(run.stdout.contains("Tests run: 3,  Failures: 1"), "{}", run.stdout);
}

#[test]
fn test_ng_judges_time_as_without_tracing() {
    let run = run_class("org.testng.TestNG -usedefaultlisteners false -testclass", "busy.NgTest");
    assert!(run.stdout.contains("Passes: 2, Failures: 1, Skips: 0"), "{}", run.stdout);
}

fn run_class(launcher: &str, class: &str) -> Finished {
    let project = Project::new("time-limits");
    project.run("mvn -B -q test-compile dependency:build-classpath");
    let class_path = format!("target/classes:target/test-classes:{}", project.0.read("dependencies"));
    let java = format!("java {QUICK_START} -cp {class_path} {launcher} {class}");
    let run = project.finish(&format!("difa-profile run --include busy.* -- {java}")).exits_with(1);
    let expected = ["late fail ok", "lateIfTraced pass ok", "ownLimit pass incomplete"];
    assert_eq!(project.0.tests(), expected.map(|test| format!("{class}#{test}")));
    assert!(project.methods(&format!("{class}#lateIfTraced")).contains(&"busy.Work.done()V".into()));
    run
}
