//! The classes of values at each site.

use crate::support::{Jdk, Workspace, files_under};
use difa_trace::{LogReader, Message, event};

/// For each site of the methods whose names start with `method`: `SITE: CLASS CLASS ...`.
fn classes(workspace: &Workspace, test: &str, method: &str) -> Vec<String> {
    let mut rows = workspace.table(&["show", test, "--profile", "values"]);
    rows.retain(|row| row["to"].starts_with(&format!("Special.{method}(")));
    rows.sort_by_key(|row| (row["to"].clone(), row["from"].clone()));
    let site = |rows: &[crate::support::Row]| {
        let (to, classes) = (&rows[0]["to"], rows.iter().map(|row| row["from"].as_str()));
        format!("{}: {}", &to[to.rfind(['@', ':']).unwrap() + 1..], classes.collect::<Vec<_>>().join(" "))
    };
    rows.chunk_by(|a, b| a["to"] == b["to"]).map(site).collect()
}

fn recorded(options: &str) -> Workspace {
    let workspace = Workspace::with_api_and_classes("values", &[]);
    workspace.difa_line(&format!("run {options} -- java -cp classes Special")).succeeds();
    workspace
}

fn assert_each_test_has_its_own_values(workspace: &Workspace) {
    assert!(workspace.tests().iter().all(|test| test.ends_with("pass ok")), "{:?}", workspace.tests());
    let of = |test, method| classes(workspace, test, method);
    // The static initialiser saw the same value just before the first test did.
    assert_eq!(of("first", "same"), ["parameter1: minus-one", "1: minus-one"]);
    assert_eq!(of("again", "same"), of("first", "same"));
    assert_eq!(
        of("kinds", "object"),
        ["parameter1: empty empty-text has-non-ascii null padded several-elements short-text zero", "1: null"]
    );
    assert_eq!(
        of("kinds", "several"),
        ["parameter1: minimum", "parameter2: negative-zero", "parameter3: line-break", "parameter4: true"]
    );
    assert_eq!(of("kinds", "fits"), ["parameter1: small", "13: false true", "4: at just-below"]);
    assert_eq!(
        of("kinds", "find"),
        ["parameter1: has-lower-case short-text", "14: one", "3: minus-one", "6: just-below left-negative"]
    );
    let loops: Vec<_> = of("kinds", "triangle").into_iter().filter(|site| site.contains("visit")).collect();
    assert_eq!(loops, ["2: 4-visits", "9: 1-visit 2-visits 3-visits"]);
}

/// It takes the probes of flows to tell whose task a pool runs.
fn assert_a_pools_tasks_are_told_apart(workspace: &Workspace) {
    assert_eq!(classes(workspace, "left", "same"), ["parameter1: one zero", "1: one zero"]);
    assert_eq!(classes(workspace, "right", "same"), ["parameter1: two zero", "1: two zero"]);
}

#[test]
fn alone_they_give_each_test_the_classes_of_its_own_values() {
    assert_each_test_has_its_own_values(&recorded("--profile values"));
}

#[test]
fn beside_flows_they_also_follow_tasks_into_a_pool() {
    let workspace = recorded("--profile full,values");
    assert_each_test_has_its_own_values(&workspace);
    assert_a_pools_tasks_are_told_apart(&workspace);
}

#[test]
fn a_replay_gives_the_same_classes() {
    let workspace = recorded("--profile full,values --log logs");
    std::fs::remove_dir_all(workspace.path(".difa")).unwrap();
    workspace.difa_line("replay logs").succeeds();
    assert_each_test_has_its_own_values(&workspace);
    assert_a_pools_tasks_are_told_apart(&workspace);
}

#[test]
fn a_log_of_blocks_has_no_values() {
    let workspace = recorded("--profile bb --log blocks");
    workspace.difa_line("replay blocks --profile values").exits_with(1).says("lacks the events for values");
}

#[test]
fn a_hot_method_reports_each_class_once_however_often_untraced_code_calls_it() {
    let workspace = Workspace::new();
    let comparisons: String = (0..200).map(|limit| format!("if (n < {limit}) count++;\n")).collect();
    workspace.write(
        "src/Hot.java",
        format!("class Hot {{ static int count; static void step(int n) {{ {comparisons} }} }}"),
    );
    let main = "public static void main(String[] args) { for (int n = 0; n < 2000; n++) Hot.step(n % 200); }";
    workspace.write("src/Driver.java", format!("class Driver {{ {main} }}"));
    workspace.compile(&Jdk::default(), &workspace.path("src"), "classes", &[]);
    workspace.difa_line("run --profile values --include Hot --log logs -- java -cp classes Driver").succeeds();

    let log = std::fs::File::open(&files_under(&workspace.path("logs"))[0]).unwrap();
    let (mut reader, mut reports) = (LogReader::open(log).unwrap().0, 0);
    while let Some(message) = reader.read().unwrap() {
        if let Message::Events(words) = message {
            reports += words.iter().filter(|&word| word & (event::OPERAND | event::VALUE) == event::VALUE).count();
        }
    }
    let rows = workspace.table(&["show", "Driver", "--profile", "values"]).len();
    assert!(rows > 1000 && reports <= rows, "{reports} reports for {rows} rows");
}
