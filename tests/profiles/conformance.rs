//! The rows that a separate implementation of the rules expects of small programs.

use crate::support::{Workspace, files_under, fixture};

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

/// Each selection of types has its own probes and its own way through the collector.
fn check(profile: &str, types: &[&str]) {
    let workspace = Workspace::with_classes("conformance");
    for file in files_under(&fixture("conformance/expected")) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let (class, argument) = name.split_once('-').unwrap();
        let run = workspace
            .difa_line(&format!("run --profile {profile} --test {name} -- java -cp classes {class} {argument}"));
        assert!(!(run.stdout.clone() + &run.stderr).to_lowercase().contains("warning"), "{run:?}");
        run.succeeds();
        let shown = workspace.difa(&["show", name, "--format", "tsv"]).succeeds();
        let expected = std::fs::read_to_string(&file).unwrap();
        let mut expected = sorted_lines(&expected);
        expected.retain(|row| row.starts_with("profile\t") || types.contains(&row.split('\t').next().unwrap()));
        let found = sorted_lines(&shown.stdout);
        let missing: Vec<_> = expected.iter().filter(|row| !found.contains(row)).collect();
        let extra: Vec<_> = found.iter().filter(|row| !expected.contains(row)).collect();
        assert!(found == expected, "{name}: missing {missing:#?}, extra {extra:#?}");
        assert_eq!(shown.stderr, "");
    }
}

#[test]
fn full() {
    check("full", &["mc", "mcp", "bb", "bbe", "dup", "ifp", "slicep"]);
}

#[test]
fn basic() {
    check("basic", &["mc", "mcp", "bb", "bbe", "dup"]);
}

#[test]
fn branches_alone() {
    check("bb,bbe,mcp", &["mcp", "bb", "bbe"]);
}

#[test]
fn counters_alone() {
    check("bb,bbe", &["bb", "bbe"]);
}

#[test]
fn calls_alone() {
    check("mc,mcp", &["mc", "mcp"]);
}

#[test]
fn flows_alone() {
    check("ifp", &["ifp"]);
}

#[test]
fn slices_alone() {
    check("slicep", &["slicep"]);
}
