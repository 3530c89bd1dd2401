//! A server that set-up starts, and that outlives its tests.

use super::{SERVER, edit_app, gate, helpers, methods_of, ran};
use crate::support::project::Project;
use crate::support::{Shared, Snapshot};

static RECORDED: Shared<Snapshot> = Shared::new(|| {
    let project = helpers();
    assert_eq!(ran(&gate(&project, "ServerTest")), "add list name price");
    project.0.snapshot()
});

fn run_after(old: &str, new: &str) -> String {
    let project = Project(RECORDED.restore());
    edit_app(&project, SERVER, old, new);
    ran(&gate(&project, "ServerTest"))
}

#[test]
fn a_profile_holds_only_what_the_server_did_while_the_test_ran() {
    assert_eq!(methods_of(&Project(RECORDED.restore()), "checks.ServerTest#price", "app.Server"), "price");
}

#[test]
fn a_handler_selects_only_the_test_that_calls_it() {
    assert_eq!(run_after("\"10\"", "\"11\""), "price!");
}

#[test]
fn a_handler_that_nobody_calls_selects_nothing() {
    assert_eq!(run_after("\"3\"", "\"4\""), "");
}

#[test]
fn the_start_up_selects_every_test_that_uses_the_server() {
    assert_eq!(run_after("\"shop\"", "\"store\""), "add list name! price");
}

#[test]
fn what_a_test_leaves_in_the_server_selects_its_reader() {
    assert!(run_after("\"first\"", "\"second\"").starts_with("add list!"));
}

#[test]
fn a_reader_runs_with_the_test_that_wrote_for_it() {
    assert_eq!(run_after("notes.toString()", "String.valueOf(notes)"), "add list");
}

#[test]
fn work_for_parallel_tests_counts_for_all_of_them() {
    let (project, parallel) = (helpers(), "--config=junit.jupiter.execution.parallel");
    let threads = format!("{parallel}.config.strategy=fixed {parallel}.config.fixed.parallelism=3");
    let class = format!("ParallelTest {parallel}.enabled=true {parallel}.mode.default=concurrent {threads}");
    assert_eq!(ran(&gate(&project, &class)), "price stock");
    for test in ["checks.ParallelTest#price", "checks.ParallelTest#stock"] {
        assert_eq!(methods_of(&project, test, "app.Server"), "price stock");
    }
}
