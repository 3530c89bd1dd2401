use super::*;
use serde_json::{Value, json};

const UNTESTED: &str = "if (amount < 0) {\nthrow new Error(\"<b>@all</b>\");\n}\nreturn amount / 5;";

#[test]
fn json_has_the_tests_the_changes_the_lines_not_run_and_the_likeliest_line() {
    let bank = Bank::with("return amount / 50;", UNTESTED);
    bank.gate("--summary gate.JSON").exits_with(1);
    let summary: Value = serde_json::from_str(&bank.0.read("gate.JSON")).unwrap();
    assert_eq!(
        summary["ran"][0],
        json!({"test": "team.InterestTest#slow", "outcome": "fail", "selected_by": "team.Bank.interest"})
    );
    assert_eq!((&summary["status"], summary["skipped"].as_array().unwrap().len()), (&json!(1), 8));
    assert_eq!(summary["selected_by"], json!([{"change": "team.Bank.interest", "tests": 2}]));
    assert_eq!(
        summary["changed_lines_not_run"],
        json!([{"file": BANK, "line": 16, "text": "throw new Error(\"<b>@all</b>\");"}])
    );
    let suspects = summary["failures"][0]["likeliest_lines"].as_array().unwrap();
    assert!(suspects[..2].iter().any(|it| it["line"] == 18), "{suspects:?}");
}

#[test]
fn markdown_keeps_the_users_text_in_code_spans() {
    let bank = Bank::with("return amount / 50;", UNTESTED);
    bank.gate("--summary step_summary").exits_with(1);
    let text = bank.0.read("step_summary");
    assert!(
        text.starts_with("## difa-profile: the build failed") && text.contains("Ran 2 tests and skipped 8."),
        "{text}"
    );
    assert!(
        text.contains("`throw new Error(\"<b>@all</b>\");`") && text.contains("expected: <2> but was: <20>`"),
        "{text}"
    );
    assert!(!text.split('`').step_by(2).any(|outside| outside.contains(['<', '@'])), "{text}");
}
