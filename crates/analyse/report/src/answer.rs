//! The top of the page: what the selection comes to, what to beware of, and the command that runs it.

use crate::Report;
use crate::contents::TestRow;
use difa_model::counted;
use difa_project::{Bundles, Launcher};
use difa_selection::suite::Failures;
use difa_sources::Edit;
use quick_xml::escape::escape;
use std::collections::BTreeSet;
use std::path::Path;
use std::time::UNIX_EPOCH;

impl Report<'_> {
    /// The project is the folder around a `.difa`, or else the store's own name.
    pub(crate) fn title(&self) -> String {
        let folders = self.suite.store.path().ancestors().filter_map(Path::file_name);
        let project = folders.map(|name| name.to_string_lossy()).find(|name| name != ".difa").unwrap_or_default();
        let time = humantime::format_rfc3339_seconds(UNIX_EPOCH + self.suite.last_recorded_at()).to_string();
        format!("{project}, {}: difa-profile report", time.split('T').next().unwrap_or_default())
    }

    pub(crate) fn headline(&self) -> String {
        let (kept, all, given) = (self.selection.chosen.len(), self.suite.tests.len(), self.selection.given.len());
        let (tests, keep) = (if all == 1 { "test" } else { "tests" }, if kept == 1 { "keeps" } else { "keep" });
        let given = if given > 0 { format!(", with the {given} given,") } else { "".into() };
        let share = percent(self.selection.features_kept as f64, self.features.unique() as f64);
        let (kept, all) = (grouped(kept as u64), grouped(all as u64));
        format!("{kept} of {all} {tests}{given} {keep} {share} of the recorded behaviour")
    }

    pub(crate) fn figures(&self) -> String {
        let figure = |title: &str, value: String, detail: String| {
            format!("<div><dt>{title}</dt><dd><strong>{value}</strong> {}</dd></div>\n", escape(&detail))
        };
        let (kept, all) = (self.selection.chosen.len() as u64, self.suite.tests.len() as u64);
        let mut html =
            figure("Tests kept", grouped(kept), format!("of {} ({})", grouped(all), percent(kept as f64, all as f64)));
        let features = format!("of {}, of the types below", grouped(self.features.unique()));
        html += &figure("Unique features", grouped(self.selection.features_kept), features);

        let header = |test: usize| &self.suite.tests[test].header;
        let seconds = |test: usize| header(test).duration.as_secs_f64();
        let (running, all_seconds) = (self.running(), (0..self.suite.tests.len()).map(seconds).sum::<f64>());
        if all_seconds > 0.0 {
            let running_seconds = running.iter().copied().map(seconds).sum::<f64>();
            let (tests, [part, whole]) = (counted(running.len(), "test"), [running_seconds, all_seconds].map(duration));
            let detail = format!("the command runs {tests}: {part} of {whole} when traced");
            html += &figure("Time saved", percent((all_seconds - running_seconds).max(0.0), all_seconds), detail);
        }
        let has_failed = |&test: &usize| header(test).outcome.is_failure();
        let failures = (0..self.suite.tests.len()).filter(has_failed).count();
        if failures > 0 {
            let kept = self.chosen().filter(has_failed).count() as u64;
            html += &figure("Failures kept", grouped(kept), format!("of {failures}"));
        }
        html
    }

    pub(crate) fn alerts(&self, rows: &[TestRow], edits: &[Edit]) -> String {
        let alert = |text: &str, link: Option<(&str, &str)>| {
            let link = link.map(|(address, text)| format!(" <a href=\"#{address}\">{text}</a>")).unwrap_or_default();
            format!("<p class=\"caution\">{}{link}</p>\n", self.commands.prose(text))
        };
        let mut html = String::new();
        let failures = rows.iter().filter(|row| row.failed && row.status == "dropped").count();
        if failures > 0 {
            let tests = counted(failures, "failing test");
            let text = match self.plan.failures {
                Failures::Ignore => format!("This drops {tests}, as it ignores outcomes."),
                _ => format!("This drops {tests} for want of budget. `--keep-failures` keeps every one."),
            };
            html += &alert(&text, Some(("view=tests&amp;filter=dropped&amp;search=failed", "See which")));
        }
        if let Some(recompiled) = self.recompiled {
            html += &alert(&format!("Warning: {recompiled}."), None);
        }
        if let [first, others @ ..] = &Vec::from_iter(edits.iter().filter(|edit| edit.is_certain))[..] {
            let others =
                (!others.is_empty()).then(|| format!(" So it is with {}.", counted(others.len(), "other file")));
            html += &alert(&format!("{first}.{}", others.unwrap_or_default()), None);
        }
        html
    }

    pub(crate) fn commands(&self) -> String {
        let command = |purpose: &str, line: String| {
            format!("<p>{purpose}</p><div class=\"command\"><pre><code>{}</code></pre></div>\n", escape(&line))
        };
        let (select, known) = (self.commands.select(), Vec::from_iter(self.suite.tests.iter().map(|it| &it.header)));
        if known.iter().all(|test| test.identity.class.is_none()) {
            let purpose = "To run them, with your own command for one test in place of COMMAND:";
            return command(purpose, format!("{select} | xargs -d '\\n' -n 1 COMMAND"));
        }
        let with = |tool: Launcher| {
            let (run, tests) = (self.commands.line("run", ""), tool.test_command(&known, Path::new("")));
            command(
                &format!("To run them with {}:", tool.name()),
                format!("{select} | {run} --only - --no-record -- {tests}"),
            )
        };
        Launcher::likely_in(Path::new("")).into_iter().map(with).collect()
    }

    /// The tests that the command runs: the chosen ones, and those that cannot be run apart from them.
    fn running(&self) -> BTreeSet<usize> {
        let bundles = Bundles::inside_jvm(&Vec::from_iter(self.suite.tests.iter().map(|test| &test.header)));
        let needed = self.chosen().flat_map(|test| bundles.with_needs(bundles.bundle_of[test]));
        needed.flat_map(|bundle| &bundles.members[bundle]).copied().collect()
    }
}

/// Never rounds a part up to the whole.
fn percent(part: f64, whole: f64) -> String {
    if part >= whole { "100%".into() } else { format!("{:.1}%", (100.0 * part / whole).min(99.9)) }
}

fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
