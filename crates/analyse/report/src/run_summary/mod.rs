//! What `run --summary` writes for reviewers, as JSON or as Markdown.

mod contents;
mod markdown;

pub use contents::RunSummary;

use anyhow::{Context, Result};
use contents::{Change, FailedTest, FailureGroup, Line, RanTest, SkippedTest, Suspect};
use difa_diagnosis::locate::{Cause, Ranking, Verdicts, failure_of, locate};
use difa_diagnosis::review::Baseline;
use difa_gate::Summary;
use difa_runner::Report;
use difa_sources::Sources;
use difa_store::{Store, StoredTest};
use std::path::Path;
use std::time::Duration;

const SUSPECTS: usize = 5;

impl<'a> RunSummary<'a> {
    pub fn new(status: u8, took: Duration, report: &'a Report, skips: Option<&'a Summary>) -> Self {
        let ran = report.recorded.values().map(|it| RanTest {
            test: &it.name,
            outcome: it.outcome.name(),
            selected_by: skips.and_then(|skips| skips.selected_by.get(&it.name)).map(String::as_str),
        });
        let failed = report.recorded.values().filter(|it| it.outcome.is_failure());
        let failed: Vec<_> = failed.map(|it| FailedTest { test: it.name.clone(), message: None }).collect();
        let skipped = skips.iter().flat_map(|it| &it.why_skipped).map(|(test, reason)| SkippedTest { test, reason });
        Self {
            status,
            seconds: took.as_secs_f64(),
            last_full_run_seconds: skips.and_then(|it| it.times).map(|(_, full)| full.as_secs_f64()),
            ran: ran.collect(),
            skipped: skipped.collect(),
            selected_by: skips
                .iter()
                .flat_map(|it| &it.causes)
                .map(|(change, tests)| Change { change, tests: *tests })
                .collect(),
            changed_lines_not_run: None,
            failures: Vec::from_iter(
                (!failed.is_empty()).then_some(FailureGroup { tests: failed, likeliest_lines: Vec::new() }),
            ),
            audit: skips.and_then(|it| it.audit.as_ref()),
            warnings: skips.iter().flat_map(|it| &it.warnings).chain(&report.failures).cloned().collect(),
        }
    }

    /// Adds what the store now says. The rest is worth having without it, so an error becomes a warning.
    pub fn diagnose(&mut self, store: &Store, baseline: &Baseline, has_run_all_due: bool) {
        let mut diagnose = || {
            let (tests, here) = (store.list()?.tests, dunce::canonicalize(".")?);
            // A test that is still due may be the one that runs a line.
            if has_run_all_due {
                let gaps = baseline.lines_not_run(store, &tests, &here)?;
                let line =
                    |gap: difa_diagnosis::review::Gap| Line { file: gap.path, line: Some(gap.line), text: gap.text };
                self.changed_lines_not_run = gaps.map(|gaps| gaps.into_iter().map(line).collect());
            }
            if let Some(FailureGroup { tests: failed, .. }) = self.failures.first() {
                self.failures = by_cause(store, &tests, failed, &mut Sources::open(&[], &here)?)?;
            }
            anyhow::Ok(())
        };
        let result = diagnose();
        self.warnings.extend(result.err().map(|error| format!("the summary lacks the lines: {error:#}")));
    }

    /// As JSON if the name ends so. A CI service's own file may have no ending.
    pub fn write(&self, file: &Path) -> Result<()> {
        let is_json = file.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
        let text = if is_json { serde_json::to_string_pretty(self)? + "\n" } else { markdown::of(self) };
        std::fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
    }
}

fn by_cause(
    store: &Store,
    tests: &[StoredTest],
    failed: &[FailedTest],
    sources: &mut Sources,
) -> Result<Vec<FailureGroup>> {
    let positions = failed.iter().filter_map(|it| tests.binary_search_by(|test| test.header.name.cmp(&it.test)).ok());
    let positions: Vec<_> = positions.collect();
    let mut causes = locate(store, Verdicts::given(tests, &[], &positions), Ranking::Evidence, SUSPECTS)?.causes;
    // Of very many failures only some are ranked.
    let ranked: std::collections::HashSet<_> = causes.iter().flat_map(|it| &it.tests).map(|it| it.0.clone()).collect();
    let others = positions.iter().map(|&at| &tests[at].header).filter(|test| !ranked.contains(&test.name));
    let others = others.map(|test| Ok((test.name.clone(), failure_of(store, test)?))).collect::<Result<Vec<_>>>()?;
    causes.extend((!others.is_empty()).then_some(Cause { tests: others, suspects: Vec::new() }));
    let mut groups = Vec::new();
    for Cause { tests, suspects } in causes {
        let mut likeliest_lines = Vec::new();
        for difa_diagnosis::locate::Suspect { site, reason, .. } in suspects {
            let text = site.line.map(|line| sources.line(&site.file, line)).transpose()?.flatten().map(str::to_owned);
            likeliest_lines.push(Suspect {
                line: Line { file: site.file, line: site.line, text: text.unwrap_or(site.statement) },
                reason,
            });
        }
        let tests = tests.into_iter().map(|(test, failure)| FailedTest { test, message: failure.map(|it| it.message) });
        groups.push(FailureGroup { tests: tests.collect(), likeliest_lines });
    }
    Ok(groups)
}
