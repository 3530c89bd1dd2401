use super::*;
use crate::support::history;
use serde_json::Value;

history! {
    in_turn: branched() =>
    outdated_recordings_are_refused,
    one_command_traces_only_the_tests_that_reach_the_lines,
    the_store_stays_cheap_and_still_tells_what_is_not_run,
    a_skipped_tests_earlier_recording_still_counts,
    an_unknown_revision_is_named,
}

/// One edit is committed on a branch, one is not, and `main` has moved on.
fn branched() -> Bank {
    let bank = Bank::recorded();
    bank.0.edit(BANK, "amount / 50", "amount / 25");
    bank.commit();
    bank.git("checkout --quiet -b work HEAD~1");
    bank.0.edit(BANK, "return 5;", "visits++;\nreturn 2 + 3 * Math.abs(1);");
    bank.commit();
    bank.edit("public static void open", "static int unused() {\nreturn 7;\n}\n\npublic static void open");
    bank
}

fn outdated_recordings_are_refused(bank: &Bank) {
    bank.0.difa_line("unchecked --since main").exits_with(1).says("1 test did not run since the code changed");
}

fn one_command_traces_only_the_tests_that_reach_the_lines(bank: &Bank) {
    let finished =
        bank.launch("unchecked --since main --format sarif").succeeds().says("Tracing 1 of 10 tests in full");
    let log: Value = serde_json::from_str(&finished.stdout).unwrap();
    let found = log["runs"][0]["results"].as_array().unwrap().iter().map(|result| {
        let place = &result["locations"][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], BANK);
        (result["ruleId"].as_str().unwrap(), place["region"]["startLine"].as_u64().unwrap())
    });
    assert_eq!(Vec::from_iter(found), [("unchecked", 11), ("not-run", 20)]);
    finished.says("Of 3 changed lines with code, no test runs 1, and no assertion checks 1 more.");
}

fn the_store_stays_cheap_and_still_tells_what_is_not_run(bank: &Bank) {
    let finished = bank.0.difa_line("unchecked --since main").succeeds().says("give the test command after --");
    assert_eq!(finished.stdout, format!("{BANK}\n      20  not run    return 7;\n\n"));
}

fn a_skipped_tests_earlier_recording_still_counts(bank: &Bank) {
    bank.edit("return amount / 10;", "// A tenth.\nreturn amount/10;");
    let rows = bank.0.table(&["unchecked", "--since", "main"]);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| (&*row["line"], &*row["verdict"]))), [("21", "not run")]);
}

fn an_unknown_revision_is_named(bank: &Bank) {
    bank.0.difa_line("unchecked --since origin/main").exits_with(1).says("git knows no revision `origin/main`");
}
