//! Relevant slices, on `fixtures/why/Omissions.java`.

use crate::support::{Shared, Snapshot, Workspace};
use std::collections::BTreeSet;

static RECORDED: Shared<Snapshot> = Shared::new(|| {
    let workspace = Workspace::with_classes("why/Omissions.java");
    workspace.difa_line("run --profile full --test all -- java -cp classes Omissions").succeeds();
    workspace.snapshot()
});

/// The lines that a line's relevant slice has beyond its dynamic one.
fn added_to(line: u16) -> Vec<u16> {
    let (workspace, start) = (RECORDED.restore(), format!("Omissions.java:{line}"));
    let lines = |options: &[&str]| -> BTreeSet<u16> {
        let rows = workspace.table(&[&["slice", &start, "--test", "all"], options].concat());
        rows.iter().map(|row| row["line"].parse().unwrap()).collect()
    };
    let (dynamic, relevant) = (lines(&[]), lines(&["--relevant"]));
    assert!(relevant.is_superset(&dynamic));
    Vec::from_iter(&relevant - &dynamic)
}

#[test]
fn a_decision_that_leaves_out_a_write_comes_in_with_its_own_slice() {
    assert_eq!(added_to(23), [18, 20]);
    let text = RECORDED.restore().difa_line("slice Omissions.java:23 --test all --relevant --depth 1").stdout;
    assert!(text.contains("20  omits    0x"), "{text}");
}

#[test]
fn a_write_that_would_have_been_overwritten_does_not_count() {
    assert!(added_to(30).is_empty());
}

#[test]
fn a_field_is_followed_through_calls_but_not_to_a_later_decision() {
    assert_eq!(added_to(37), [18, 34]);
}

#[test]
fn a_call_counts_only_if_it_changes_the_collection() {
    assert_eq!(added_to(48), [18, 42]);
}

#[test]
fn a_way_counts_although_another_round_took_it() {
    assert_eq!(added_to(57), [53]);
}

#[test]
fn an_omission_behind_another_comes_in_too() {
    assert_eq!(added_to(67), [18, 59, 60, 64]);
}

#[test]
fn unchecked_lists_no_guard_that_matters() {
    let rows = RECORDED.restore().table(&["unchecked"]);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row["line"].as_str())), ["25", "26", "50", "54"]);
}

#[test]
fn locate_says_which_lines_are_only_in_the_relevant_slice() {
    let rows = RECORDED.restore().table(&["locate", "--test", "all", "--top", "100"]);
    let reason = |line| &rows.iter().find(|row| row["line"] == line).unwrap()["reason"];
    assert!(reason("20").contains("its other branch would write `local`"), "{rows:?}");
    assert!(reason("53").contains("in the relevant slice"), "{rows:?}");
    assert!(!reason("26").contains("slice") && !reason("26").contains("branch"), "{rows:?}");
}
