//! What a summary holds. The names are those of the JSON, which users' programs read.

use difa_gate::AuditSummary;
use serde::Serialize;

#[derive(Serialize)]
pub struct RunSummary<'a> {
    /// That of `run`.
    pub(super) status: u8,
    pub(super) seconds: f64,
    pub(super) last_full_run_seconds: Option<f64>,
    pub(super) ran: Vec<RanTest<'a>>,
    pub(super) skipped: Vec<SkippedTest<'a>>,
    pub(super) selected_by: Vec<Change<'a>>,
    /// `None` if the store had no classes to compare with.
    pub(super) changed_lines_not_run: Option<Vec<Line>>,
    pub(super) failures: Vec<FailureGroup>,
    pub(super) audit: Option<&'a AuditSummary>,
    pub(super) warnings: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct RanTest<'a> {
    pub(super) test: &'a str,
    pub(super) outcome: &'static str,
    pub(super) selected_by: Option<&'a str>,
}

#[derive(Serialize)]
pub(super) struct SkippedTest<'a> {
    pub(super) test: &'a str,
    pub(super) reason: &'static str,
}

#[derive(Serialize)]
pub(super) struct Change<'a> {
    pub(super) change: &'a str,
    pub(super) tests: usize,
}

#[derive(Serialize)]
pub(super) struct Line {
    pub(super) file: String,
    pub(super) line: Option<u16>,
    pub(super) text: String,
}

/// Failed tests that seem to have one cause.
#[derive(Serialize)]
pub(super) struct FailureGroup {
    pub(super) tests: Vec<FailedTest>,
    pub(super) likeliest_lines: Vec<Suspect>,
}

#[derive(Serialize)]
pub(super) struct FailedTest {
    pub(super) test: String,
    pub(super) message: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Suspect {
    #[serde(flatten)]
    pub(super) line: Line,
    pub(super) reason: String,
}
