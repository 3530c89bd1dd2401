//! Why a test is kept or dropped, how two differ, and what is said once the code has moved on.

use crate::support::{Finished, Jdk, Shared, Snapshot, Workspace, fixture, history};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// `Prime` on a few numbers, and on a word, which fails at line 3. Only 1 reaches line 9.
fn recorded() -> Workspace {
    let workspace = Workspace::with_classes("conformance/Prime.java");
    workspace.write("src/Prime.java", source());
    workspace.write("items", "1\n2\n4\n6\n7\n15\nword\n");
    workspace.difa_line("run --profile full --each-line items --reuse-jvm -- java -cp classes Prime {}").succeeds();
    workspace
}

static RECORDED: Shared<Snapshot> = Shared::new(|| recorded().snapshot());

fn source() -> String {
    std::fs::read_to_string(fixture("conformance/Prime.java")).unwrap()
}

fn compile(workspace: &Workspace, source: &str) {
    workspace.compile(&Jdk::default(), &workspace.write("src/Prime.java", source), "classes", &[]);
}

fn json_rows(workspace: &Workspace, line: &str) -> Vec<Value> {
    serde_json::from_str(&workspace.difa_line(&format!("{line} --format json")).succeeds().stdout).unwrap()
}

#[track_caller]
fn prints(finished: Finished, parts: &[&str]) -> Finished {
    parts.iter().for_each(|part| assert!(finished.stdout.contains(part), "`{part}` is not in:\n{}", finished.stdout));
    finished.succeeds()
}

#[test]
fn a_dropped_test_names_the_lines_that_are_lost() {
    let workspace = RECORDED.restore();
    let lost =
        ["1 is dropped: loses line 9 of Prime.main.\nThe budget went to 2 other", "Prime.main(String[])  Prime.java"];
    prints(workspace.difa_line("select --budget 2 --by coverage --explain 1"), &lost);
    prints(workspace.difa_line("select --budget 2 --by coverage --explain 1"), &["*      9      System.out.println("]);
    let row = &json_rows(&workspace, "select --budget 2 --by coverage --explain 1")[0];
    assert_eq!((&row["status"], &row["lost_lines"]), (&json!("dropped"), &json!(["Prime.java:9"])));
}

#[test]
fn a_kept_test_names_the_lines_that_it_is_first_to_reach() {
    let workspace = RECORDED.restore();
    prints(workspace.difa_line("select --explain 1"), &["1 is kept, as no. ", "first to reach line 9 of Prime.main"]);
}

#[test]
fn a_failing_test_is_kept_or_else_dropped_with_a_warning() {
    let workspace = RECORDED.restore();
    let blind = workspace.difa_line("select --ignore-outcomes --explain word");
    prints(blind, &["loses nothing", "Caution: Its outcome is `fail`"])
        .says("warning: this drops 1 failing test (`word`)");
    let kept = prints(workspace.difa_line("select --explain word"), &["word is kept, as no. 1: did not pass"]);
    assert!(!kept.stderr.contains("warning"));
}

#[test]
fn a_given_test_is_said_to_be_given() {
    let workspace = RECORDED.restore();
    workspace.write("given", "1\n");
    prints(workspace.difa_line("select --given given --explain 1"), &["1 is given"]);
}

#[test]
fn the_dropped_tests_have_no_format_for_a_build() {
    let workspace = RECORDED.restore();
    workspace.difa_line("select --dropped --format surefire").exits_with(2).says("give --format text, tsv or json");
}

#[test]
fn the_stand_ins_of_a_dropped_test_cover_all_of_it_that_is_kept() {
    let workspace = RECORDED.restore();
    let features =
        |test: &str| -> BTreeSet<_> { workspace.table(&["show", test]).into_iter().map(without_count).collect() };
    for options in ["", "--budget 2", "--by random --budget 3"] {
        let kept = workspace.difa_line(&format!("select {options}")).stdout;
        let of_kept: BTreeSet<_> = kept.lines().flat_map(features).collect();
        let dropped = json_rows(&workspace, &format!("select {options} --dropped"));
        assert_eq!(dropped.len() + kept.lines().count(), 7);
        for row in dropped {
            let stand_ins = row["covered_by"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
            assert!(stand_ins.clone().all(|name| kept.lines().any(|it| it == name)), "{row}");
            let (own, covered) = (features(row["test"].as_str().unwrap()), stand_ins.flat_map(features).collect());
            assert_eq!(&own - &covered, &own - &of_kept, "{row}");
            assert_eq!(row["lost_features"] == 0, own.is_subset(&of_kept), "{row}");
        }
    }
}

#[test]
fn a_comparison_lists_the_lines_and_branches_of_only_one() {
    let workspace = RECORDED.restore();
    let compared = workspace.difa_line("compare 2 4").succeeds().stdout;
    let differences: Vec<_> =
        compared.lines().skip(3).map(|line| line.split_whitespace().collect::<Vec<_>>()).collect();
    assert_eq!(
        differences.iter().map(|words| words.join(" ")).collect::<Vec<_>>(),
        [
            "Only in 2",
            "Prime.main(String[]) Prime.java",
            "11 for (int i = 2; i <= num / 2; ++i) <- branches to line 16",
            "16 System.out.println(\"prime\");",
            "18 }",
            "",
            "Only in 4",
            "Prime.main(String[]) Prime.java",
            "11 for (int i = 2; i <= num / 2; ++i) <- branches to line 12",
            "12 if (num % i == 0) {",
            "13 System.out.println(\"not prime\");",
            "14 return;",
        ]
    );
}

#[test]
fn a_comparison_knows_where_an_exception_cut_a_block_short() {
    let workspace = RECORDED.restore();
    // The exception cut its first block short.
    prints(
        workspace.difa_line("compare 1 word"),
        &[" 4      if (num % 2 == 0)", "word reaches nothing that 1 does not."],
    );
}

fn without_count(mut row: crate::support::Row) -> crate::support::Row {
    row.remove("count");
    row
}

// Changed classes are looked for in the folder where they were recorded.
history! {
    as_the_code_moves_on: recorded() =>
    a_fresh_recording_needs_no_note,
    an_edited_source_is_noted,
    lines_that_moved_are_warned_of_wherever_lines_are_shown,
    lines_that_only_moved_change_no_selection,
    changed_code_is_warned_of,
    a_deleted_test_is_stale_until_it_is_forgotten,
}

const SLICE: &str = "slice Prime.java:13 --test 6";
const SELECT: &str = "select --keep-failures";

#[track_caller]
fn assert_quiet(workspace: &Workspace, line: &str) {
    let said = workspace.difa_line(line).succeeds().stderr;
    assert_eq!(said.lines().count(), 1, "{said}");
}

fn a_fresh_recording_needs_no_note(workspace: &Workspace) {
    assert_quiet(workspace, SLICE);
    assert_quiet(workspace, SELECT);
}

fn an_edited_source_is_noted(workspace: &Workspace) {
    workspace.edit("src/Prime.java", "num / 2", "num / 3");
    workspace.difa_line(SLICE).says("note: Prime.java was saved after the recording");
}

fn lines_that_moved_are_warned_of_wherever_lines_are_shown(workspace: &Workspace) {
    compile(workspace, &format!("// One,\n// two,\n// three.\n{}", source()));
    let warning = "warning: Prime.java is not the source that was profiled";
    workspace.difa_line(SLICE).succeeds().says(warning);
    workspace.difa_line("slice Prime.java:17 --test 6").exits_with(1).says(warning);
    workspace.difa_line("compare 2 4").says(warning);
    workspace.difa_line("report --output report.html").says(warning);
}

fn lines_that_only_moved_change_no_selection(workspace: &Workspace) {
    assert_quiet(workspace, SELECT);
}

fn changed_code_is_warned_of(workspace: &Workspace) {
    compile(workspace, &source().replace("num / 2", "num / 3"));
    let warning = "warning: the classes have changed since they were profiled, as in Prime.main(String[])";
    workspace.difa_line(SELECT).succeeds().says(warning);
}

fn a_deleted_test_is_stale_until_it_is_forgotten(workspace: &Workspace) {
    workspace.write("items", "1\n2\n4\n6\n7\nword\n");
    workspace.difa_line("run --profile full --each-line items --reuse-jvm -- java -cp classes Prime {}").succeeds();
    workspace.difa_line(SELECT).says("stale for 1 test (`15`)").says("`difa-profile forget 15`");
    workspace.difa_line("forget 15").succeeds();
    assert_quiet(workspace, SELECT);
}
