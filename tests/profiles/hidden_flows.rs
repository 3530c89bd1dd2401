//! Flows that no instruction shows. The methods in `fixtures/hidden-flows` say by their names whether they leak.

use crate::support::{Jdk, Workspace, fixture};
use std::collections::BTreeSet;

fn finds_exactly_the_leaks(class: &str) {
    let workspace = Workspace::with_classes("hidden-flows");
    let source = std::fs::read_to_string(fixture(&format!("hidden-flows/{class}.java"))).unwrap();
    let names = source.lines().filter_map(|line| line.strip_prefix("    static void ")?.split('(').next());
    let cases: Vec<_> = names.map(|method| format!("{class}.{method}")).collect();
    workspace.write("cases", cases.join("\n"));
    let leaks: BTreeSet<_> = cases.iter().filter(|case| case.contains(".leaks")).cloned().collect();
    assert!(!leaks.is_empty() && leaks.len() < cases.len());
    for jdk in [Some(Jdk::default()), Jdk::version(25)].into_iter().flatten() {
        let run = "run --profile full --each-line cases --reuse-jvm --jobs 1 --exclude Library --".split(' ');
        let java = [&jdk.tool("java"), "-XX:TieredStopAtLevel=1", "-cp", "classes", "Main", "{}"];
        workspace.difa(&Vec::from_iter(run.chain(java))).succeeds();
        let tests = workspace.tests();
        assert!(tests.iter().all(|test| test.ends_with(" pass ok")), "{tests:#?}");
        let flows = workspace.table(&["flows", "--from", "*#secret", "--to", "java.io.PrintStream.print*"]);
        let found: BTreeSet<_> = flows.iter().map(|row| row["test"].clone()).collect();
        assert_eq!(Vec::from_iter(found.symmetric_difference(&leaks)), [""; 0], "{jdk:?}");
    }
}

#[test]
fn through_objects_inside_objects() {
    finds_exactly_the_leaks("Nested");
}

#[test]
fn through_reflection_and_handles() {
    finds_exactly_the_leaks("Reflected");
}

#[test]
fn through_properties_files_and_sockets() {
    finds_exactly_the_leaks("Stored");
}
