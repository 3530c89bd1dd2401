//! `run --only` on the items of `--each-line`.

use crate::support::{Finished, Jdk, QUICK_START, Shared, Snapshot, Workspace};

/// Four items, of which `b` fails.
static ITEMS: Shared<Snapshot> = Shared::new(|| {
    let workspace = Workspace::new();
    let echo = "class Echo { public static void main(String[] it) { System.exit(it[0].equals(\"b\") ? 1 : 0); } }";
    workspace.compile(&Jdk::default(), &workspace.write("Echo.java", echo), "classes", &[]);
    workspace.write("items", "a\nb\nc\nd\n");
    workspace.snapshot()
});

fn run(workspace: &Workspace, options: &str, list: &str) -> Finished {
    let line = format!("run --each-line items --only - {options} -- java {QUICK_START} -cp classes Echo {{}}");
    let list = std::fs::File::open(workspace.write("list", list)).unwrap();
    Finished::of(workspace.difa_command(&line.split_whitespace().collect::<Vec<_>>()).stdin(list))
}

#[test]
fn listed_items_can_run_without_a_store() {
    let workspace = ITEMS.restore();
    run(&workspace, "--no-record --reuse-jvm", "b\nc\n").succeeds().says("Finished 2 tests (1 passed, 1 failed)");
    assert!(!workspace.path(".difa").exists());
}

#[test]
fn a_budget_takes_the_first_items_of_the_list() {
    let workspace = ITEMS.restore();
    run(&workspace, "--budget 2", "d\nz\nb\na\n").succeeds().says("Running 2 of 4 items").says("  z");
    assert_eq!(workspace.tests(), ["b fail ok", "d pass ok"]);
}

#[test]
fn a_list_that_names_no_item_fails() {
    let workspace = ITEMS.restore();
    for empty in ["", "\n \n", "test\treason\n"] {
        run(&workspace, "", empty).exits_with(125).says("standard input names no test, so nothing was run");
    }
    run(&workspace, "", "z\n").exits_with(125).says("no item has a name that is in the list");
}

#[test]
fn options_for_skipping_that_do_not_fit_are_usage_errors() {
    for wrong in ["--budget 5", "--no-record", "--affected --only list", "--affected --fresh"] {
        Workspace::new().difa_line(&format!("run {wrong} -- java")).exits_with(2);
    }
}
