//! `unchecked` finds the lines that tests run and no assertion depends on.

use super::checks::{NUMERALS, ROMAN, compiled, marked, places, record};
use crate::support::{Finished, Shared, Snapshot};
use std::collections::BTreeSet;

const BANK: [&str; 3] =
    ["src/main/java/bank/Account.java", "src/main/java/bank/Branch.java", "src/main/java/bank/Fees.java"];

static RECORDED: Shared<(Finished, Snapshot)> = Shared::new(|| {
    let workspace = compiled(".");
    (record(&workspace, ".", "--include bank.*", "--select-package bank").succeeds(), workspace.snapshot())
});

#[test]
fn a_suite_that_passes_has_no_fault_to_locate() {
    assert!(!RECORDED.0.stderr.contains("locate"), "{}", RECORDED.0.stderr);
    RECORDED.1.restore().difa_line("locate").exits_with(1).says("no test has failed");
}

#[test]
fn exactly_the_unchecked_lines_are_listed() {
    let workspace = RECORDED.1.restore();
    let rows = workspace.table(&["unchecked"]);
    assert_eq!(places(&rows), marked(&BANK, "unchecked"));
    assert_eq!((&*rows[0]["statement"], &*rows[0]["tests"]), ("bank.Fees.approved(I)I:38", "1"));
}

#[test]
fn a_pattern_narrows_the_classes() {
    let workspace = RECORDED.1.restore();
    assert_eq!(places(&workspace.table(&["unchecked", "--include", "*.Account"])), marked(&BANK[..1], "unchecked"));
    workspace.difa_line("unchecked --include Account").exits_with(1).says("no class that the tests ran matches");
}

#[test]
fn a_method_can_be_named_as_an_assertion() {
    let workspace = RECORDED.1.restore();
    let rows = workspace.table(&["unchecked"]);
    let approved = workspace.table(&["unchecked", "--assertions", "BankTest#approve"]);
    assert_eq!(&places(&rows) - &places(&approved), ["Fees.java:38".to_owned()].into());
    workspace.difa_line("unchecked --assertions aprove").succeeds().says("matches --assertions aprove");
}

#[test]
fn the_text_shows_the_source_and_the_tests_that_check_nothing() {
    let workspace = RECORDED.1.restore();
    let text = workspace.difa_line("unchecked --source src").succeeds().stdout;
    assert!(text.contains("deposits++;"), "{text}");
    let empty: Vec<_> =
        text.lines().filter_map(|line| Some(line.strip_prefix("  bank.")?.split_once("Test")?.1)).collect();
    let expected = [
        "#approves: it reaches no assertion",
        "#assertsSomethingElse: nothing that it runs of the program reaches its assertions",
        "#forgetsToFinishItsAssertion: it reaches no assertion",
    ];
    assert_eq!(empty, expected);
}

#[test]
fn an_export_can_count_them_as_not_covered() {
    let workspace = RECORDED.1.restore();
    let covered = |options: &str| {
        workspace.difa_line(&format!("export --to lcov --output lcov.info {options}")).succeeds();
        let (text, mut file, mut lines) = (workspace.read("lcov.info"), "", BTreeSet::new());
        for line in text.lines() {
            file = line.strip_prefix("SF:").map_or(file, |path| path.rsplit('/').next().unwrap());
            let counted = line.strip_prefix("DA:").and_then(|it| it.split_once(',')).filter(|it| it.1 != "0");
            lines.extend(counted.map(|(number, _)| format!("{file}:{number}")));
        }
        lines
    };
    assert_eq!(&covered("") - &covered("--checked"), marked(&BANK, "unchecked"));
    workspace.difa_line("export --to tsv --checked --output x").exits_with(2);
}

#[test]
fn an_input_suite_is_judged_by_its_output() {
    assert_eq!(places(&NUMERALS.restore().table(&["unchecked"])), marked(&ROMAN, "unchecked"));
}
