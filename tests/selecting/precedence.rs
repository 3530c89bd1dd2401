//! What comes before any technique: tests that failed, and tests whose profiles are incomplete or stale.

use crate::support::{Jdk, Workspace};
use difa_model::Outcome::{self, Crash, Fail, Pass};
use difa_model::{Profile, ProfileType, Table, TestHeader};
use difa_store::Store;

const TECHNIQUES: [&str; 5] = ["coverage", "cluster", "signature --weights 1,0,0,0", "random", "blend"];

/// Each test has a feature for each letter. One whose name starts with `partial` is incomplete.
fn stored(tests: &[(&str, Outcome, &str)]) -> Workspace {
    let workspace = Workspace::new();
    let store = Store::open_or_create(&workspace.path(".difa")).unwrap();
    for &(name, outcome, letters) in tests {
        let incomplete = name.starts_with("partial").then(|| "events were lost".to_owned());
        let header = TestHeader { outcome, incomplete, ..TestHeader::new(name, ProfileType::Imported.into()) };
        let features = Table::Named(letters.split_inclusive(|_| true).map(|letter| (letter, 1)).collect());
        store.save_test(&header, &Profile::default().with_table(ProfileType::Imported, features)).unwrap();
    }
    workspace
}

fn selected(workspace: &Workspace, options: &str) -> String {
    workspace.difa_line(&format!("select {options}")).succeeds().stdout.lines().collect::<Vec<_>>().join(" ")
}

#[test]
fn failures_come_first_unless_outcomes_are_ignored() {
    let workspace = stored(&[("all", Pass, "abc"), ("broken", Fail, "a"), ("other", Pass, "b")]);
    for options in ["", "--exact"] {
        assert_eq!(selected(&workspace, options), "broken all");
        assert_eq!(selected(&workspace, &format!("{options} --ignore-outcomes")), "all");
    }
    for by in TECHNIQUES {
        assert_eq!(selected(&workspace, &format!("--by {by} --budget 1")), "broken", "{by}");
    }
    workspace.difa_line("select --ignore-outcomes").says("drops 1 failing test (`broken`), as it ignores outcomes");
    workspace.difa_line("select --ignore-outcomes --keep-failures").exits_with(2);
}

#[test]
fn of_too_many_failures_the_most_different_fit_the_budget() {
    let workspace = stored(&[
        ("early", Fail, "a"),
        ("elsewhere", Fail, "xy"),
        ("late", Fail, "abcde"),
        ("nearly-late", Fail, "abcd"),
        ("passes", Pass, "bcdefgh"),
    ]);
    for by in TECHNIQUES {
        assert_eq!(selected(&workspace, &format!("--by {by} --budget 3")), "late elsewhere early", "{by}");
    }
    workspace.difa_line("select --budget 3").says("drops 1 failing test (`nearly-late`) for want of budget");
    assert_eq!(selected(&workspace, "--budget 1 --keep-failures"), "early elsewhere late nearly-late");
    workspace.write("audited", "late\n");
    assert_eq!(selected(&workspace, "--budget 2 --given audited"), "elsewhere early");
}

#[test]
fn a_failure_without_a_profile_is_not_taken_to_repeat_another() {
    let workspace = stored(&[("a", Fail, "ab"), ("b", Fail, "c"), ("partial", Crash, "ab")]);
    assert_eq!(selected(&workspace, "--budget 2"), "partial a");
}

#[test]
fn evaluate_is_blind_to_outcomes() {
    let evaluation = |outcome| {
        let workspace = stored(&[("a", Pass, "abc"), ("b", outcome, "a"), ("c", Pass, "bd")]);
        workspace.write("defects.csv", "test,defect\nb,x\n");
        workspace.table(&["evaluate", "--defects", "defects.csv", "--replications", "20"])
    };
    assert_eq!(evaluation(Fail), evaluation(Pass));
}

#[test]
fn an_incomplete_test_is_kept_and_stands_in_for_none() {
    let workspace = stored(&[("partial-large", Pass, "abc"), ("partial-small", Pass, "a"), ("whole", Pass, "ab")]);
    for options in ["", "--exact", "--ignore-outcomes", "--by signature --weights 1,0,0,0 --min-equivalence 0.1"] {
        let chosen = selected(&workspace, options);
        assert!(chosen.matches("partial").count() == 2 && chosen.ends_with(" whole"), "{options}: {chosen}");
    }
    for by in TECHNIQUES {
        assert_eq!(selected(&workspace, &format!("--by {by} --budget 2")).matches("partial").count(), 2, "{by}");
    }
    let dropped = &workspace.table(&["select", "--budget", "2", "--dropped"])[0];
    assert_eq!([&dropped["test"], &dropped["covered_by"]], ["whole", "[]"]);
    workspace.difa_line("select --budget 1").says("the budget has no room for 1 test (`partial-");
}

#[test]
fn a_stale_test_is_kept_and_stands_in_for_none() {
    let workspace = Workspace::new();
    let record = |test: &str, limit: u32| {
        let main = format!("for (String it : all) if (it.length() > {limit}) System.out.println(it);");
        let source = format!("class Long {{ public static void main(String[] all) {{ {main} }} }}");
        workspace.compile(&Jdk::default(), &workspace.write("Long.java", source), "classes", &[]);
        workspace.difa_line(&format!("run --profile bb --test {test} -- java -cp classes Long a bbb")).succeeds();
    };
    record("before", 1);
    record("after", 2);
    assert_eq!(workspace.tests(), ["after pass ok", "before pass stale"]);
    assert_eq!(selected(&workspace, ""), "before after");
}

#[test]
fn a_dash_is_standard_input_for_any_list() {
    let workspace = stored(&[("a", Pass, "a"), ("b", Pass, "b")]);
    let select = |given: &str| {
        let given = std::fs::File::open(workspace.write("given", given)).unwrap();
        crate::support::Finished::of(workspace.difa_command(&["select", "--given", "-"]).stdin(given))
    };
    assert_eq!(select("a\n").succeeds().stdout, "b\n");
    select("nobody\n").exits_with(1).says("standard input, line 1");
}
