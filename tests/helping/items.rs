//! The gate for `--each` and `--each-line`.

use super::{TOOL, edit_app, helpers};
use crate::support::project::Project;
use crate::support::{Finished, QUICK_START, Shared, Snapshot};

const BY_SCRIPT: &str = "--each items/*.txt -- sh tool.sh check {}";

static RECORDED: Shared<Snapshot> = Shared::new(|| recorded(BY_SCRIPT));
static REUSED: Shared<Snapshot> = Shared::new(|| recorded(&reusing()));

fn reusing() -> String {
    format!("--each items/*.txt --reuse-jvm -- java {QUICK_START} -cp app-classes app.Tool check {{}}")
}

fn recorded(arguments: &str) -> Snapshot {
    let project = helpers();
    gate(&project, arguments).succeeds().says("Ran 3 tests");
    project.0.snapshot()
}

fn gate(project: &Project, arguments: &str) -> Finished {
    project.finish(&format!("difa-profile run --affected {arguments}"))
}

/// With a JVM for each item, and with one for all.
fn each_way_after(change: impl Fn(&Project)) -> [Finished; 2] {
    [(&RECORDED, BY_SCRIPT), (&REUSED, &reusing())].map(|(recorded, arguments)| {
        let project = Project(recorded.restore());
        change(&project);
        gate(&project, arguments)
    })
}

#[track_caller]
fn only_fails(item: &str, change: impl Fn(&Project)) {
    for finished in each_way_after(change) {
        finished.exits_with(1).says("Ran 1 test and skipped").says(&format!("items/{item}.txt: fail"));
    }
}

#[test]
fn no_item_runs_after_no_change() {
    for finished in each_way_after(|_| ()) {
        finished.succeeds().says("Ran 0 tests and skipped 3");
    }
}

#[test]
fn code_selects_the_item_that_ran_it() {
    only_fails("twice", |it| edit_app(it, TOOL, "2 * number", "3 * number"));
}

#[test]
fn a_changed_item_runs() {
    only_fails("greet", |it| it.0.edit("items/greet.txt", "greet Ann", "greet Bo"));
}

#[test]
fn a_new_item_runs() {
    only_fails("new", |it| drop(it.0.write("items/new.txt", "twice 1\n3\n")));
}

#[test]
fn a_file_selects_the_item_that_read_it() {
    only_fails("motto", |it| it.0.edit("motto.txt", "kind", "quick"));
}

#[test]
fn a_file_that_the_script_reads_selects_every_item() {
    let project = Project(RECORDED.restore());
    project.0.edit("settings.sh", "FLAGS=\"", "FLAGS=\"-Da=b ");
    gate(&project, BY_SCRIPT).succeeds().says("Ran 3 tests").says("settings.sh");
}

#[test]
fn another_command_selects_every_item() {
    gate(&Project(RECORDED.restore()), &format!("{BY_SCRIPT} again")).succeeds().says("Ran 3 tests");
}

#[test]
fn an_audit_runs_every_item_and_says_what_would_be_skipped() {
    let project = Project(REUSED.restore());
    project.0.edit("motto.txt", "kind", "quick");
    let finished = gate(&project, &format!("--audit --summary gate.md {}", reusing()));
    finished.exits_with(1).says("Recorded 3 tests").says("would have run 1 test, skipped 2");
    assert!(project.0.read("gate.md").contains("motto"));
}

#[test]
fn a_budget_leaves_the_other_items_due() {
    let project = Project(REUSED.restore());
    edit_app(&project, TOOL, ".trim()", ".trim().trim()");
    gate(&project, &format!("--budget 1 {}", reusing())).succeeds().says("Ran 1 test");
    gate(&project, &reusing()).succeeds().says("Ran 2 tests");
}

#[test]
fn locate_traces_a_failing_item_in_full() {
    let project = Project(RECORDED.restore());
    edit_app(&project, TOOL, "2 * number", "3 * number");
    gate(&project, BY_SCRIPT).exits_with(1);
    let traced = project.run("difa-profile locate -- sh tool.sh check {}").says("Tracing 1 of 3 tests in full");
    assert!(traced.stdout.contains("  1. app/Tool.java:12") && traced.stdout.contains("slice"), "{}", traced.stdout);
}

#[test]
fn lines_are_items_too() {
    let project = helpers();
    let arguments = format!("--each-line lines --reuse-jvm -- java {QUICK_START} -cp app-classes app.Tool twice {{}}");
    project.0.write("lines", "1\n2\n");
    gate(&project, &arguments).succeeds().says("Ran 2 tests");
    project.0.write("lines", "two\n1\n2\n");
    gate(&project, &arguments).exits_with(1).says("Ran 1 test and skipped 2").says("two: fail");
}
