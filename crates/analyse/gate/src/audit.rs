//! What the gate would have skipped, saved and missed, in a run of every test.

use crate::context::Context;
use crate::journal::Tally;
use crate::names;
use difa_model::counted;
use difa_runner::Report;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Audit {
    /// The gate's last word on each test before it began.
    would_run: BTreeMap<String, bool>,
    /// The methods that it would not have let make their invocations, and the starts of the names of wholes likewise.
    skipped_methods: BTreeSet<String>,
    skipped_wholes: BTreeSet<String>,
    /// By the JVM of the earlier recordings.
    pub changes: BTreeMap<u64, Vec<String>>,
    /// By folder: when the execution began, if it would have started no JVM.
    spared: HashMap<PathBuf, Instant>,
    jvms: HashMap<usize, Timeline>,
}

#[derive(Default)]
struct Timeline {
    /// For a JVM that would not have started: from before its start to its end.
    spared: Option<Range<Instant>>,
    tests: Vec<TimedTest>,
}

struct TimedTest {
    name: String,
    time: Range<Instant>,
    would_run: bool,
}

#[derive(Serialize)]
pub struct AuditSummary {
    pub would_run: usize,
    pub would_skip: Vec<String>,
    pub saved_seconds: f64,
    pub missed: Vec<MissedFailure>,
    /// With this build, if the store keeps it.
    pub tally: Option<Tally>,
}

#[derive(Serialize)]
pub struct MissedFailure {
    pub test: String,
    /// What the gate saw to differ from the test's recording.
    pub changes: Vec<String>,
}

impl AuditSummary {
    /// They hold none of the user's text.
    pub fn sentences(&self) -> Vec<String> {
        let (ran, skipped) = (counted(self.would_run, "test"), self.would_skip.len());
        let missed = if self.missed.is_empty() { "no failure".into() } else { counted(self.missed.len(), "failure") };
        let now = format!(
            "The gate would have run {ran}, skipped {skipped}, saved {:.1} s and missed {missed}.",
            self.saved_seconds
        );
        let tally = self.tally.iter().map(|it| {
            format!("So far: {}, {}% saved, {} missed.", counted(it.builds, "build"), it.saved_percent, it.missed)
        });
        [now].into_iter().chain(tally).collect()
    }
}

impl MissedFailure {
    pub fn changes_in_words(&self) -> String {
        if self.changes.is_empty() { "no change that the gate can see".into() } else { self.changes.join("; ") }
    }
}

impl Audit {
    pub fn note_test(&mut self, test: &str, would_run: bool) {
        self.would_run.insert(test.to_owned(), would_run);
    }

    pub fn note_skipped_method(&mut self, stem: &str) {
        self.skipped_methods.insert(stem.to_owned());
    }

    pub fn note_skipped_whole(&mut self, prefix: &str) {
        self.skipped_wholes.insert(prefix.to_owned());
    }

    pub fn note_execution(&mut self, folder: PathBuf, is_spared: bool) {
        self.spared.remove(&folder);
        self.spared.extend(is_spared.then(|| (folder, Instant::now())));
    }

    pub fn jvm_began(&mut self, jvm: usize, folder: &Path) {
        self.jvms.entry(jvm).or_default().spared = self.spared.get(folder).map(|&began| began..Instant::now());
    }

    pub fn jvm_ended(&mut self, jvm: usize) {
        self.jvms.get_mut(&jvm).and_then(|it| it.spared.as_mut()).into_iter().for_each(|it| it.end = Instant::now());
    }

    pub fn test_began(&mut self, jvm: usize, test: &str) {
        // The tests of a JVM that never asked are parts of another test.
        let Some(timeline) = self.jvms.get_mut(&jvm) else { return };
        let is_in_skipped = names::enclosing(test).any(|name| self.skipped_methods.contains(name))
            || self.skipped_wholes.iter().any(|prefix| test.starts_with(prefix));
        let would_run = timeline.spared.is_none() && !is_in_skipped && self.would_run.get(test) != Some(&false);
        timeline.tests.push(TimedTest { name: test.to_owned(), time: Instant::now()..Instant::now(), would_run });
    }

    pub fn test_ended(&mut self, jvm: usize, test: &str) {
        let timed = self.jvms.get_mut(&jvm).and_then(|it| it.tests.iter_mut().rfind(|it| it.name == test));
        timed.into_iter().for_each(|it| it.time.end = Instant::now());
    }

    pub fn summary(&self, context: &Context, report: &Report) -> AuditSummary {
        let ran = || self.jvms.values().flat_map(|jvm| &jvm.tests).filter(|it| report.recorded.contains_key(&it.name));
        let kept: BTreeSet<_> = ran().filter(|it| it.would_run).map(|it| &it.name).collect();
        let skipped: BTreeSet<_> = ran().map(|it| &it.name).filter(|test| !kept.contains(test)).collect();
        let missed = |&test: &&String| MissedFailure {
            test: test.clone(),
            changes: context.known.get(test).and_then(|it| self.changes.get(&it.jvm)).cloned().unwrap_or_default(),
        };
        AuditSummary {
            would_run: kept.len(),
            missed: skipped.iter().filter(|test| report.recorded[**test].outcome.is_failure()).map(missed).collect(),
            would_skip: skipped.into_iter().cloned().collect(),
            saved_seconds: saved(self.jvms.values().flat_map(|jvm| jvm.spans(context))).as_secs_f64(),
            tally: None,
        }
    }
}

impl Timeline {
    /// What the JVM was busy with, each with whether the gate would have spent that time too. The time before a test
    /// is its set-up, which stays if any test of its class or of a shared context runs.
    fn spans(&self, context: &Context) -> Vec<(Range<Instant>, bool)> {
        if let Some(whole) = &self.spared {
            return vec![(whole.clone(), false)];
        }
        let setups = |test: &TimedTest| {
            let shared = context.known.get(&test.name).into_iter().flat_map(|it| it.identity.setups.clone());
            Vec::from_iter(shared.chain(test.name.split(['#', '$']).next().map(str::to_owned)))
        };
        let needed: BTreeSet<_> = self.tests.iter().filter(|it| it.would_run).flat_map(setups).collect();
        let between = self.tests.windows(2).filter(|pair| pair[0].time.end < pair[1].time.start).map(|pair| {
            (pair[0].time.end..pair[1].time.start, setups(&pair[1]).iter().any(|setup| needed.contains(setup)))
        });
        self.tests.iter().map(|it| (it.time.clone(), it.would_run)).chain(between).collect()
    }
}

/// The time during which there was work, and none that stays.
fn saved(spans: impl Iterator<Item = (Range<Instant>, bool)>) -> Duration {
    let mut ends: Vec<_> = spans.flat_map(|(time, stays)| [(time.start, stays, 1), (time.end, stays, -1)]).collect();
    ends.sort_unstable();
    let (mut open, mut saved) = ([0, 0], Duration::ZERO);
    for pair in ends.windows(2) {
        open[usize::from(pair[0].1)] += pair[0].2;
        if open[0] > 0 && open[1] == 0 {
            saved += pair[1].0 - pair[0].0;
        }
    }
    saved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_that_a_parallel_test_would_still_take_is_not_saved() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let spans = [(0, 4, false), (2, 6, false), (5, 8, true), (10, 11, false)];
        assert_eq!(saved(spans.into_iter().map(|(from, to, stays)| (at(from)..at(to), stays))).as_secs(), 6);
    }
}
