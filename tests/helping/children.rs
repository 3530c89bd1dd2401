//! A JVM that a test starts, itself or through a script, counts for that test.

use super::{TOOL, edit_app, gate, helpers, junit, methods_of, ran};
use crate::support::project::Project;
use crate::support::{Finished, Jdk, Shared, Snapshot, history};

static RECORDED: Shared<Snapshot> = Shared::new(|| {
    let project = helpers();
    assert_eq!(ran(&gate(&project, "ToolTest")), "doublesByScript greets reads");
    project.0.snapshot()
});

fn run_after(change: impl FnOnce(&Project)) -> String {
    let project = Project(RECORDED.restore());
    change(&project);
    ran(&gate(&project, "ToolTest"))
}

#[test]
fn a_profile_holds_what_the_tests_child_ran() {
    let project = Project(RECORDED.restore());
    assert_eq!(methods_of(&project, "checks.ToolTest#greets", "app.Tool"), "answer greet main");
    assert_eq!(methods_of(&project, "checks.ToolTest#doublesByScript", "app.Tool"), "answer main twice");
    assert_eq!(methods_of(&project, "checks.ToolTest#greets", "checks.ToolTest"), "<init> greets java result");
}

#[test]
fn code_of_a_child_selects_the_test_that_started_it() {
    assert_eq!(run_after(|it| edit_app(it, TOOL, "hello ", "hi ")), "greets!");
}

#[test]
fn code_of_a_scripts_child_selects_the_test_that_started_the_script() {
    assert_eq!(run_after(|it| edit_app(it, TOOL, "2 * number", "3 * number")), "doublesByScript!");
}

#[test]
fn a_file_that_a_child_reads_selects_its_test() {
    assert_eq!(run_after(|it| it.0.edit("motto.txt", "kind", "quick")), "reads!");
}

#[test]
fn a_file_that_a_script_reads_selects_its_test() {
    assert_eq!(run_after(|it| it.0.edit("settings.sh", "FLAGS=", "exit 3; FLAGS=")), "doublesByScript!");
}

#[test]
fn a_childs_class_that_is_gone_selects_its_tests() {
    let remove = |it: &Project| std::fs::remove_file(it.0.path("app-classes/app/Tool.class")).unwrap();
    assert_eq!(run_after(remove), "doublesByScript! greets! reads!");
}

#[test]
fn a_child_on_any_jdk_is_traced_with_all_types_and_sees_no_difference() {
    for jdk in Jdk::all() {
        let project = helpers();
        let line = format!("run --profile full {}", junit("UnnoticedTest"));
        let mut command = project.0.difa_command(&Vec::from_iter(line.split(' ')));
        assert_eq!(ran(&Finished::of(command.env("JAVA", jdk.tool("java")))), "byScript direct variables", "{jdk:?}");
        for test in ["checks.UnnoticedTest#byScript", "checks.UnnoticedTest#direct"] {
            assert_eq!(methods_of(&project, test, "app.Tool"), "main", "{test} on {jdk:?}");
        }
    }
}

history! { unseen: helpers() => a_killed_child_leaves_its_test_incomplete, a_test_whose_process_saved_nothing_stays_due }

fn a_killed_child_leaves_its_test_incomplete(project: &mut Project) {
    assert_eq!(ran(&gate(project, "UnseenTest")), "killed noJvm stopped withoutAgents");
    let incomplete: Vec<_> = project.0.tests().into_iter().filter(|test| !test.ends_with(" ok")).collect();
    assert_eq!(incomplete, ["checks.UnseenTest#killed pass incomplete"]);
}

fn a_test_whose_process_saved_nothing_stays_due(project: &mut Project) {
    assert_eq!(ran(&gate(project, "UnseenTest")), "killed noJvm withoutAgents");
}
