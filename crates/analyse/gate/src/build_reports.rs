//! Leaves a build's reports as a full run would: JaCoCo's with what the skipped tests cover, and JUnit's with their names.

use crate::context::Context;
use crate::events::{Decision, Events};
use crate::proofs::Findings;
use anyhow::Result;
use difa_impact::{Present, carried_coverage};
use difa_project::{SKIPPED_BY_US, SkippedCase, append_coverage, list_skipped};
use difa_runner::Report;
use std::path::Path;
use std::time::SystemTime;

pub fn carry_coverage<'a>(
    context: &Context,
    events: &Events,
    skipped: impl Iterator<Item = &'a String>,
    present: &Present,
    file: &Path,
) -> Result<()> {
    let Some(store) = &context.store else { return Ok(()) };
    let headers = context.current_headers(&events.begun);
    let skipped = skipped.filter_map(|test| context.known.positions.get(test));
    let classes = carried_coverage(store, &Vec::from_iter(&headers), skipped.copied(), present)?;
    Ok(append_coverage(file, classes.iter().map(|class| (class.name.as_str(), class.id, &class.probes[..])))?)
}

/// In the `folder` of an execution's reports, which `began` then.
pub fn list_skipped_tests(
    context: &Context,
    report: &Report,
    (folder, began): (&Path, SystemTime),
    findings: &Findings,
    is_spared: bool,
) -> Result<()> {
    let skipped = |(test, decision): (&String, &Decision)| match decision.why_skipped(context.is_gate()) {
        Some(why) => Some(case(context, test, Some(why))),
        None => (report.is_whole() && !report.recorded.contains_key(test)).then(|| case(context, test, None)),
    };
    let disabled = findings.disabled.iter().filter(|it| !findings.tests.contains_key(*it));
    let cases: Vec<_> =
        findings.tests.iter().filter_map(skipped).chain(disabled.map(|it| case(context, it, None))).collect();
    if is_spared || cases.iter().any(|case| case.reason.is_some()) {
        list_skipped(folder, began, &cases)?;
    }
    Ok(())
}

/// Named as the build tool names a test that has no name for display.
fn case(context: &Context, test: &str, why: Option<&str>) -> SkippedCase {
    let identity = context.known.get(test).map(|header| header.identity.clone()).unwrap_or_default();
    let (class, member) = test.split_once('#').unwrap_or((identity.class().unwrap_or(test), test));
    let class = identity.module().and_then(|module| class.strip_prefix(module)?.strip_prefix(':')).unwrap_or(class);
    let name = match (identity.member.clone(), &identity.method, &identity.parameters) {
        (Some(shown), ..) => shown,
        (None, Some(method), Some(parameters)) => {
            let types: Vec<_> = parameters.split(',').filter_map(|it| it.rsplit(['.', '$']).next()).collect();
            let invocation = &member[member.rfind(')').map_or(method.len(), |end| end + 1).min(member.len())..];
            format!("{method}({}){invocation}", types.join(", "))
        }
        _ => member.to_owned(),
    };
    SkippedCase { class: class.to_owned(), name, reason: why.map(|why| format!("{SKIPPED_BY_US}: {why}")) }
}
