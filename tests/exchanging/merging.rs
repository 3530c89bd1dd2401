//! Shards, `merge` and `forget`.

use crate::support::{Jdk, Shared, Snapshot, Workspace, files_under, fixture, in_full};

const NUMBERS: [&str; 8] = ["1", "2", "3", "4", "5", "6", "7", "9"];

fn primes() -> Workspace {
    let workspace = Workspace::with_classes("conformance/Prime.java");
    workspace.write("numbers", NUMBERS.join("\n"));
    workspace
}

fn record(workspace: &Workspace, options: &str) {
    let options = in_full(options);
    let line = format!("run --each-line numbers --reuse-jvm --jobs 1 {options} -- java -cp classes Prime {{}}");
    workspace.difa_line(&line).succeeds();
}

fn names(workspace: &Workspace, store: &str) -> Vec<String> {
    workspace.table(&["list", "--store", store]).into_iter().map(|row| row["test"].clone()).collect()
}

/// The stores `1`, `2` and `3`.
static SHARDS: Shared<Snapshot> = Shared::new(|| {
    let workspace = primes();
    (1..=3).for_each(|shard| record(&workspace, &format!("--shard {shard}/3 --store {shard}")));
    workspace.snapshot()
});

#[test]
fn an_item_always_falls_into_the_same_shard() {
    let workspace = SHARDS.restore();
    // Shards of different releases must agree, so the hash is fixed for good.
    assert_eq!(["1", "2", "3"].map(|shard| names(&workspace, shard).concat()), ["1679", "24", "35"]);
}

#[test]
fn merged_shards_equal_one_run() {
    let workspace = SHARDS.restore();
    record(&workspace, "--store whole");
    workspace.difa_line("merge 1 2 3 --store merged").succeeds().says("Merged 8 tests from 3 stores");
    assert_eq!(names(&workspace, "merged"), NUMBERS);
    for test in NUMBERS {
        let show = |store| {
            let mut rows = workspace.table(&["show", test, "--store", store]);
            rows.sort();
            (rows, workspace.difa(&["show", test, "--captured", "--store", store]).succeeds().stdout)
        };
        assert_eq!(show("merged"), show("whole"));
    }
}

#[test]
fn a_merge_can_take_only_the_tests_of_a_list() {
    let workspace = SHARDS.restore();
    workspace.write("wanted.csv", "My selection\r\n\r\nTest;Reason\r\n7;new\r\n2;new\r\n");
    workspace.difa_line("merge 1 2 3 --only wanted.csv --store few").succeeds();
    assert_eq!(names(&workspace, "few"), ["2", "7"]);
    workspace.write("wrong", "7\n8\n");
    workspace
        .difa_line("merge 1 2 3 --only wrong --store none")
        .exits_with(1)
        .says("line 2: no store has a test named `8`");
    assert!(!workspace.path("none").exists());
}

#[test]
fn stores_that_differ_are_not_merged() {
    let workspace = primes();
    record(&workspace, "--store first");
    record(&workspace, "--store blocks --profile bb");
    workspace.compile(&Jdk::default(), &fixture("conformance/Prime.java"), "classes", &["--release", "8"]);
    record(&workspace, "--store rebuilt");
    workspace.difa_line("merge first blocks").exits_with(1).says("the second has bb");
    workspace.difa_line("merge rebuilt --store first").exits_with(1).says("different builds of the class Prime");
}

#[test]
fn forget_drops_named_matching_and_damaged_tests() {
    let workspace = primes();
    record(&workspace, "");
    ["3", "4"].iter().for_each(|test| crate::support::damage_test(&workspace.path(".difa"), test));
    workspace.difa_line("forget 1 8*").exits_with(1).says("no test matches `8*`");
    workspace.difa_line("forget 1 3").succeeds().says("Dropped 2 tests");
    workspace.difa_line("merge .difa --store copy").exits_with(1).says("left out 1 damaged test");
    workspace.difa_line("forget --damaged").succeeds().says("Dropped 1 test.");
    assert_eq!(names(&workspace, ".difa"), ["2", "5", "6", "7", "9"]);
    workspace.difa_line("forget ?").succeeds().says("Dropped 5 tests");
    assert!(files_under(&workspace.path(".difa/output")).is_empty());
}
