//! A summary for a CI step or a comment on a merge request.
//!
//! All of the user's text stands in code spans within a line, where no host reads HTML, links, mentions or commands.

use super::contents::{FailureGroup, Line, RunSummary};
use difa_gate::AuditSummary;
use difa_model::{counted, one_line};
use std::collections::BTreeMap;

/// A comment on GitHub holds 65,536 characters, which is the least of the hosts' limits.
const MOST_BYTES: usize = 60_000;
const MOST_IN_SPAN: usize = 200;

pub fn of(summary: &RunSummary) -> String {
    let mut texts = [30, 10, 3, 1].into_iter().map(|most| Page { text: String::new(), most }.write(summary));
    texts.find(|text| text.len() <= MOST_BYTES).expect("a dozen short spans fit")
}

struct Page {
    text: String,
    /// How many entries a list shows.
    most: usize,
}

impl Page {
    fn write(mut self, summary: &RunSummary) -> String {
        let verdict =
            if summary.status == 0 { "passed".into() } else { format!("failed with status {}", summary.status) };
        self.paragraph(&format!("## difa-profile: the build {verdict}"));
        let failed: usize = summary.failures.iter().map(|group| group.tests.len()).sum();
        let failed = if failed > 0 { format!(" {failed} did not pass.") } else { String::new() };
        let full = summary
            .last_full_run_seconds
            .map(|full| format!(", and the last full run {full:.1} s"))
            .unwrap_or_default();
        let (ran, skipped) = (counted(summary.ran.len(), "test"), summary.skipped.len());
        self.paragraph(&format!("Ran {ran} and skipped {skipped}.{failed} That took {:.1} s{full}.", summary.seconds));
        let mut reasons = BTreeMap::<_, usize>::new();
        summary.skipped.iter().for_each(|test| *reasons.entry(test.reason).or_default() += 1);
        self.list(reasons.into_iter().map(|(reason, count)| format!("{count} skipped, each as {reason}")));

        let shown = summary.failures.len().min(self.most.div_ceil(6));
        summary.failures[..shown].iter().for_each(|group| self.failure(group));
        if shown < summary.failures.len() {
            self.paragraph(&format!("`difa-profile locate` shows {} more.", summary.failures.len() - shown));
        }
        summary.audit.iter().for_each(|audit| self.audit(audit));
        self.section(
            "Selected by",
            summary.selected_by.iter().map(|it| format!("{}: {}", code(it.change), counted(it.tests, "test"))),
        );
        self.section(
            "Changed lines that no test ran",
            summary.changed_lines_not_run.as_deref().unwrap_or_default().iter().map(line),
        );
        self.section("Tests that ran", summary.ran.iter().map(|it| format!("{}: {}", code(it.test), it.outcome)));
        self.section("Warnings", summary.warnings.iter().map(|warning| code(warning)));
        self.text
    }

    fn failure(&mut self, group: &FailureGroup) {
        let tests = group
            .tests
            .iter()
            .map(|it| code(&it.test) + &it.message.as_ref().map(|it| format!(": {}", code(it))).unwrap_or_default());
        self.section("Did not pass", tests);
        if !group.likeliest_lines.is_empty() {
            self.paragraph("The likeliest lines:");
            self.list(group.likeliest_lines.iter().map(|it| format!("{} ({})", line(&it.line), code(&it.reason))));
        }
    }

    fn audit(&mut self, audit: &AuditSummary) {
        self.paragraph("### Audit");
        audit.sentences().iter().for_each(|sentence| self.paragraph(sentence));
        self.list(audit.missed.iter().map(|it| format!("{}, after {}", code(&it.test), code(&it.changes_in_words()))));
    }

    fn section(&mut self, title: &str, entries: impl ExactSizeIterator<Item = String>) {
        if entries.len() > 0 {
            self.paragraph(&format!("### {title}"));
            self.list(entries);
        }
    }

    fn list(&mut self, entries: impl ExactSizeIterator<Item = String>) {
        let more = entries.len().checked_sub(self.most).filter(|&more| more > 0).map(|more| format!("and {more} more"));
        let lines: Vec<_> = entries.take(self.most).chain(more).map(|entry| format!("- {entry}")).collect();
        if !lines.is_empty() {
            self.paragraph(&lines.join("\n"));
        }
    }

    fn paragraph(&mut self, text: &str) {
        self.text += &format!("{text}\n\n");
    }
}

fn line(Line { file, line, text }: &Line) -> String {
    format!("{} {}", code(&line.map_or(file.clone(), |line| format!("{file}:{line}"))), code(text))
}

/// A span ends at the next run of as many backticks as began it, and loses one space at each end.
fn code(text: &str) -> String {
    let mut text = one_line(text.trim());
    if let Some((end, _)) = text.char_indices().nth(MOST_IN_SPAN) {
        text.replace_range(end.., "…");
    }
    let fence = "`".repeat(text.split(|it| it != '`').map(str::len).max().unwrap_or_default() + 1);
    let space = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

#[cfg(test)]
mod tests {
    use super::super::contents::{Change, FailedTest, RanTest};
    use super::*;

    #[test]
    fn no_text_gets_out_of_its_span() {
        assert_eq!(code("@all <b>[a](b)\n/close"), r"`@all <b>[a](b)\n/close`");
        assert_eq!(code("`a`` <img>"), "``` `a`` <img> ```");
    }

    #[test]
    fn a_huge_run_stays_under_the_limit() {
        let long = "😀`".repeat(5000);
        let failed = || FailedTest { test: long.clone(), message: Some(long.clone()) };
        let group =
            || FailureGroup { tests: std::iter::repeat_with(failed).take(40).collect(), likeliest_lines: Vec::new() };
        let summary = RunSummary {
            status: 1,
            seconds: 1.0,
            last_full_run_seconds: None,
            ran: (0..100).map(|_| RanTest { test: &long, outcome: "fail", selected_by: None }).collect(),
            skipped: Vec::new(),
            selected_by: (0..100).map(|tests| Change { change: &long, tests }).collect(),
            changed_lines_not_run: None,
            failures: std::iter::repeat_with(group).take(9).collect(),
            audit: None,
            warnings: vec![long.clone(); 100],
        };
        let text = of(&summary);
        assert!(text.len() <= MOST_BYTES && text.contains("360 did not pass") && text.contains("- and 90 more"));
    }
}
