//! Lines that no test runs or checks as SARIF 2.1.0, which code hosts show on a diff.

use super::project::Project;
use anyhow::Result;
use difa_diagnosis::checks::{SuiteChecks, Verdict};
use difa_diagnosis::review::{Gap, GapKind};
use difa_model::{counted, with_slashes};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const RULES: [(&str, &str, &str); 2] = [
    ("not-run", "No test runs this line.", "Add a test that runs the line, and asserts on its effect."),
    (
        "unchecked",
        "No assertion checks this line.",
        "Its effects reach no assertion, so it could be wrong and no test would fail.",
    ),
];

pub fn sarif_of_gaps(gaps: &[Gap]) -> Value {
    log(gaps.iter().map(|gap| result(gap.kind, &gap.path, gap.line, gap.tests)).collect())
}

/// With paths from the working folder.
pub fn sarif_of_checks(checks: &SuiteChecks) -> Result<Value> {
    let project = Project::around(std::env::current_dir()?);
    let results = checks.statements.iter().filter(|it| it.verdict == Verdict::Unchecked).filter_map(|it| {
        let path = project.source(&it.file).map_or(it.file.clone(), with_slashes);
        Some(result(GapKind::Unchecked, &path, it.line()?, it.tests))
    });
    Ok(log(results.collect()))
}

/// The message has none of the user's text, as SARIF reads links and placeholders in it.
fn result(kind: GapKind, path: &str, line: u16, tests: usize) -> Value {
    let (id, text, _) = RULES[usize::from(kind == GapKind::Unchecked)];
    let runners = if tests > 0 { format!(" It runs in {}.", counted(tests, "test")) } else { String::new() };
    let uri = utf8_percent_encode(path, ESCAPED_IN_URI).to_string();
    json!({
        "ruleId": id,
        "level": "warning",
        "message": {"text": format!("{text}{runners}")},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}],
    })
}

fn log(results: Vec<Value>) -> Value {
    let rules = RULES.map(|(id, text, help)| {
        json!({"id": id, "shortDescription": {"text": text}, "fullDescription": {"text": help}, "help": {"text": help}})
    });
    let driver = json!({"name": "difa-profile", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]})
}
