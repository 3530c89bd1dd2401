//! Dependences through library code, across threads, and over long runs.

use crate::support::{Finished, Jdk, Row, Workspace, fixture};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// Runs a class of `fixtures/dependences`, checks the flows that its variables' names claim, and returns its rows.
fn check_flows(workspace: &Workspace, class: &str, arguments: &str) -> Vec<Row> {
    workspace
        .difa_line(&format!("run --profile full --test t -- java -Xmx256m -cp classes {class} {arguments}"))
        .succeeds();
    assert_eq!(workspace.tests(), ["t pass ok"]);
    let rows = workspace.table(&["show", "t", "--profile", "ifp,dup"]);
    let source = std::fs::read_to_string(fixture(&format!("dependences/{class}.java"))).unwrap();
    let (mut method, mut claims) = ("", 0);
    for line in source.lines() {
        if let Some((_, rest)) = line.split_once("static void ") {
            method = rest.split('(').next().unwrap();
        }
        let variable = line.split(" = ").next().unwrap().rsplit(' ').next().unwrap();
        if line.contains(" = ") && (variable.starts_with("reached") || variable.starts_with("clean")) {
            let is_local = |name: &str, local: &str| {
                name.starts_with(&format!("{class}.{method}(")) && name.ends_with(&format!("#{local}"))
            };
            let is_reached = rows.iter().any(|row| is_local(&row["from"], "source") && is_local(&row["to"], variable));
            assert_eq!(is_reached, variable.starts_with("reached"), "{method}: {line}");
            claims += 1;
        }
    }
    assert!(claims > 0);
    rows
}

fn count(rows: &[Row], from_ends: &str, to_holds: &str) -> u64 {
    let matching = rows.iter().filter(|row| row["from"].ends_with(from_ends) && row["to"].contains(to_holds));
    matching.map(|row| row["count"].parse::<u64>().unwrap()).sum()
}

#[test]
fn library_models() {
    let rows = check_flows(&Workspace::with_classes("dependences"), "Models", "");
    assert_eq!(count(&rows, "java.util.AbstractList.modCount", "java.util.AbstractList.modCount"), 1);
}

#[test]
fn a_reference_to_untraced_code_is_a_call_of_it() {
    let workspace = Workspace::with_classes("dependences");
    workspace.difa_line("run --profile full --test t --exclude Sinks$Library* -- java -cp classes Sinks").succeeds();
    let flows = workspace.table(&["flows", "--from", "Sinks.*#source"]);
    let name = |row: &Row, column: &str| row[column].split('(').next().unwrap().to_owned();
    let is_sink = |row: &&Row| ["PrintStream", "Sinks$"].iter().any(|class| name(row, "to").contains(class));
    let calls = flows.iter().filter(|row| !row["to"].contains('#') && !row["from"].contains("lambda")).filter(is_sink);
    let found: BTreeSet<_> = calls.map(|row| format!("{} {}", name(row, "from"), name(row, "to"))).collect();
    let expected = [
        "Sinks.called java.io.PrintStream.println",
        "Sinks.completedLater java.io.PrintStream.println",
        "Sinks.composed java.io.PrintStream.println",
        "Sinks.excluded Sinks$Library.write",
        "Sinks.excluded Sinks$LibraryRegistry.put",
        "Sinks.excluded Sinks$Log.note",
        "Sinks.excluded java.io.PrintStream.print",
        "Sinks.forEach java.io.PrintStream.println",
        "Sinks.optional java.io.PrintStream.println",
        "Sinks.stage java.io.PrintStream.println",
        "Sinks.suppliedLater java.io.PrintStream.println",
    ];
    let found: Vec<_> = found.iter().filter(|flow| !flow.ends_with(".get")).collect();
    assert_eq!(found, expected);
}

/// At a cost that grows with the square of the length, these would take over ten minutes.
#[test]
fn long_chains_of_views_and_stages_take_linear_time() {
    let (workspace, start) = (Workspace::with_classes("dependences"), Instant::now());
    check_flows(&workspace, "Chains", "100000");
    assert!(start.elapsed() < Duration::from_secs(120));
}

#[test]
fn threads() {
    let rows = check_flows(&Workspace::with_classes("dependences"), "Threads", "");
    let source = std::fs::read_to_string(fixture("dependences/Threads.java")).unwrap();
    let line = |comment: &str| format!(":{}", 1 + source.lines().position(|line| line.ends_with(comment)).unwrap());
    assert_eq!(count(&rows, &line("// produced"), &format!("monitors(I)V{}", line("// consumed"))), 2000);
    assert_eq!(count(&rows, "parallelStreams(I)V#source", "parallelStreams(I)V#reached"), 2000);
}

#[test]
fn the_shadows_of_dead_objects_are_freed() {
    let workspace = Workspace::with_classes("dependences");
    // Kept for ever, the shadows of these two million objects would take some 400 MB.
    workspace.difa_line("run --profile full --test t --memory 100m -- java -Xmx32m -cp classes Churn 1500").succeeds();
    assert_eq!(workspace.tests(), ["t pass ok"]);
    assert_eq!(count(&workspace.table(&["show", "t", "--profile", "ifp"]), "#source", "#reached"), 1);
    check_flows(&workspace, "Churn", "1");
}

#[test]
fn the_memory_limit_stops_collection() {
    let workspace = Workspace::with_classes("dependences");
    workspace
        .difa_line("run --profile full --test t --memory 1m -- java -cp classes Churn 100")
        .says("memory limit of 1 MiB");
    assert_eq!(workspace.tests(), ["t pass incomplete"]);
}

#[test]
fn a_test_whose_objects_overflow_the_table_still_passes_and_spares_the_next() {
    let workspace = Workspace::with_classes("dependences");
    workspace.write("sizes", "600000\n5\n");
    let java = "java -Xmx40m -Xmn4m -XX:+UseSerialGC -cp classes Hoard {}";
    let run = format!("run --profile full --each-line sizes --reuse-jvm --jobs 1 --memory 60m -- {java}");
    workspace.difa_line(&run).succeeds().says("memory limit of 60 MiB");
    assert_eq!(workspace.tests(), ["5 pass ok", "600000 pass incomplete"]);
}

#[test]
fn ten_thousand_virtual_threads_fit_a_small_heap() {
    let Some(jdk) = Jdk::version(25) else { return };
    let workspace = Workspace::new();
    workspace.compile(&jdk, &fixture("virtual-threads"), "classes", &[]);
    let run = workspace.difa(&[
        "run",
        "--profile",
        "full",
        "--test",
        "t",
        "--",
        &jdk.tool("java"),
        "-Xmx96m",
        "-cp",
        "classes",
        "Virtual",
    ]);
    assert_eq!(run.succeeds().stdout, "10000\n");
    assert_eq!(count(&workspace.table(&["show", "t", "--profile", "ifp"]), "Virtual.total", "Virtual.total"), 10_000);
    assert_eq!(count(&workspace.table(&["show", "t", "--profile", "dup"]), ":9", "Virtual.add(I)V:9"), 9_999);
}

#[test]
fn without_the_agent_the_api_does_nothing() {
    let workspace = Workspace::with_api_and_classes("shared-jvm", &[]);
    Finished::of(workspace.command("java").args(["-cp", "classes:difa-agent.jar", "Ordered"])).succeeds();
    assert!(!workspace.path(".difa").exists());
}

#[test]
fn a_test_does_not_depend_on_those_before_it() {
    let workspace = Workspace::with_api_and_classes("shared-jvm", &[]);
    Finished::of(workspace.command("java").args(["-javaagent:difa-agent.jar", "-cp", "classes", "Ordered"])).succeeds();
    assert_eq!(workspace.tests(), ["first pass ok", "second pass ok", "third pass ok"]);
    let [first, second, third] = ["first", "second", "third"].map(|test| workspace.table(&["show", test]));
    assert_eq!(first, second);
    assert_eq!(first, third);
    let methods: Vec<_> = first.iter().filter(|row| row["profile"] == "mc").map(|row| &row["to"]).collect();
    assert_eq!(methods, ["Ordered.check(I)I"]);
}
