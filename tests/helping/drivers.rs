//! A shell script that marks its tests. `scripts/tests` has the example for pytest.

use super::{TOOL, edit_app, helpers, methods_of};
use crate::support::project::Project;
use crate::support::{Finished, Shared, Snapshot, Workspace};
use std::os::unix::fs::PermissionsExt;

static RECORDED: Shared<Snapshot> = Shared::new(|| {
    let project = helpers();
    assert_eq!(gate(&project).succeeds().says("Ran 3 tests").stdout, "greet\ntwice\nmotto\n");
    project.0.snapshot()
});

fn drive(workspace: &Workspace, arguments: &[&str]) -> Finished {
    Finished::of(workspace.difa_command(arguments).env("DIFA", env!("CARGO_BIN_EXE_difa-profile")))
}

fn gate(project: &Project) -> Finished {
    drive(&project.0, &["run", "--affected", "--", "sh", "driver.sh"])
}

fn run_after(change: impl FnOnce(&Project)) -> Finished {
    let project = Project(RECORDED.restore());
    change(&project);
    gate(&project)
}

#[test]
fn a_marked_test_has_the_profile_of_the_jvms_that_ran_meanwhile() {
    assert_eq!(methods_of(&Project(RECORDED.restore()), "twice", "app.Tool"), "answer check main read twice");
}

#[test]
fn nothing_is_due_after_no_change() {
    assert_eq!(run_after(|_| ()).succeeds().says("Ran 0 tests and skipped 3").stdout, "");
}

#[test]
fn code_selects_the_test_that_ran_it_until_that_passes() {
    let project = Project(RECORDED.restore());
    edit_app(&project, TOOL, "hello ", "hi ");
    assert_eq!(gate(&project).exits_with(1).stdout, "greet\n");
    assert_eq!(gate(&project).exits_with(1).says("it failed last time").stdout, "greet\n");
}

#[test]
fn a_tests_own_file_selects_it_alone() {
    assert_eq!(run_after(|it| it.0.edit("items/twice.txt", "8", "9")).exits_with(1).stdout, "twice\n");
}

#[test]
fn a_file_that_a_jvm_read_selects_its_test() {
    assert_eq!(run_after(|it| it.0.edit("motto.txt", "kind", "quick")).exits_with(1).stdout, "motto\n");
}

#[test]
fn the_driver_itself_selects_every_test() {
    run_after(|it| it.0.edit("driver.sh", "status=0", "status=0; true")).succeeds().says("Ran 3 tests");
}

#[test]
fn outside_a_run_every_test_is_due_and_marks_do_nothing() {
    let workspace = Workspace::new();
    assert_eq!(workspace.difa_line("mark due a b").succeeds().stdout, "a\nb\n");
    workspace.difa_line("mark pass a").succeeds();
    assert!(!workspace.path(".difa").exists());
}

#[test]
fn marks_out_of_order_are_refused() {
    let script = "$DIFA mark pass a; $DIFA mark begin b; $DIFA mark begin b; $DIFA mark skip b";
    let finished = drive(&Workspace::new(), &["run", "--", "sh", "-c", script]);
    finished.says("the test `a` is not running").says("the test `b` is running already");
}

#[test]
fn only_the_user_can_reach_the_run_and_only_while_it_lasts() {
    let workspace = Workspace::new();
    let script = r#"echo "$DIFA_RUN"; cp -rp "$(dirname "$DIFA_RUN")" folder"#;
    let address = drive(&workspace, &["run", "--", "sh", "-c", script]).stdout;
    assert_eq!(workspace.path("folder").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    let mut late = workspace.difa_command(&["mark", "due", "a"]);
    Finished::of(late.env("DIFA_RUN", address.trim())).exits_with(1).says("it has ended, or is another user's");
}
