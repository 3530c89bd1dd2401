//! A time limit gives the plain build's verdict, on `fixtures/time-limits`.

use crate::support::project::Project;
use crate::support::{Finished, QUICK_START, Shared, Snapshot};

/// Maven runs only Jupiter's tests, and leaves the others compiled.
static BUILT: Shared<(Finished, Snapshot)> = Shared::new(|| {
    let project = Project::new("time-limits");
    (project.finish("difa-profile run --profile full -- mvn -B dependency:build-classpath test"), project.0.snapshot())
});

#[test]
fn jupiter_judges_time_as_without_tracing() {
    let (build, project) = (BUILT.0.clone().exits_with(1), Project(BUILT.1.restore()));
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
}

#[test]
fn a_test_that_only_waits_runs_once() {
    assert_eq!(BUILT.1.restore().read("journal"), "slept\n");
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
    let project = Project(BUILT.1.restore());
    std::fs::remove_dir_all(project.0.path(".difa")).unwrap();
    let class_path = format!("target/classes:target/test-classes:{}", project.0.read("dependencies"));
    let java = format!("java {QUICK_START} -cp {class_path} {launcher} {class}");
    let run = project.finish(&format!("difa-profile run --profile full --include busy.* -- {java}")).exits_with(1);
    let expected = ["late fail ok", "lateIfTraced pass ok", "ownLimit pass incomplete"];
    assert_eq!(project.0.tests(), expected.map(|test| format!("{class}#{test}")));
    assert!(project.methods(&format!("{class}#lateIfTraced")).contains(&"busy.Work.done()V".into()));
    run
}
