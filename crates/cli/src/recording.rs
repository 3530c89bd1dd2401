//! What `run` notes before the command, and adds to the store and the summary after it.

use anyhow::Result;
use difa_diagnosis::review::Baseline;
use difa_gate::{Journal, Skipper, Summary, epoch_time};
use difa_impact::Rules;
use difa_report::RunSummary;
use difa_runner::{Plan, Report};
use difa_store::Store;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub struct Recording<'a> {
    pub began: Instant,
    began_since_epoch: Duration,
    commit: Option<String>,
    rules: &'a Rules,
    summary: Option<(PathBuf, Baseline)>,
}

impl<'a> Recording<'a> {
    pub fn begin(plan: &Plan, rules: &'a Rules, summary: Option<PathBuf>) -> Result<Self> {
        let (began, began_since_epoch) = (Instant::now(), epoch_time());
        rules.read_files().iter().for_each(|warning| eprintln!("warning: {warning}"));
        let store = plan.store.as_ref().filter(|_| summary.is_some());
        let baseline = store.map(|store| Baseline::of(store, &store.list()?.tests)).transpose()?.unwrap_or_default();
        let summary = summary.map(|file| (file, baseline));
        Ok(Self { began, began_since_epoch, commit: difa_sources::head_commit(), rules, summary })
    }

    pub fn finish(&self, plan: &Plan, report: &Report, skipper: Option<Skipper>) -> Result<Option<Summary>> {
        plan.store.iter().try_for_each(|store| self.rules.note_ties(store, report.recorded.keys()))?;
        let mut skips = skipper.map(|skipper| skipper.finish(report)).transpose()?;
        if let Some(store) = plan.store.as_ref().filter(|_| report.has_begun_test)
            && let Err(error) = self.note_run(store, report, skips.as_mut())
        {
            eprintln!("warning: {error:#}");
        }
        Ok(skips)
    }

    fn note_run(&self, store: &Store, report: &Report, skips: Option<&mut Summary>) -> Result<()> {
        let has_all = skips.as_ref().is_some_and(|it| !it.is_partial && !it.was_stopped) && report.is_whole();
        let audit = skips.and_then(|skips| skips.audit.as_mut()).filter(|_| report.is_whole());
        if audit.is_none() && self.commit.is_none() && !self.rules.names_tests() {
            return Ok(());
        }
        let tests: Vec<_> = store.list()?.tests.into_iter().map(|test| test.header).collect();
        if has_all {
            let names = Vec::from_iter(tests.iter().map(|test| test.name.as_str()));
            self.rules.unmatched_among(&names).iter().for_each(|warning| eprintln!("warning: {warning}"));
        }
        let mut journal = Journal::load(store)?;
        let found = audit.as_ref().map(|it| (Duration::from_secs_f64(it.saved_seconds), it.missed.len()));
        journal.add(self.began_since_epoch, self.commit.clone(), found);
        journal.prune(&tests);
        audit.into_iter().for_each(|audit| audit.tally = Some(journal.tally()));
        journal.save(store)
    }

    pub fn write_summary(&self, plan: &Plan, report: &Report, skips: Option<&Summary>, status: u8) -> Result<()> {
        let Some((file, baseline)) = &self.summary else { return Ok(()) };
        let mut summary = RunSummary::new(status, self.began.elapsed(), report, skips);
        let has_put_off = skips.is_some_and(|it| it.was_stopped || it.is_partial || !it.over_budget.is_empty());
        let has_ended = report.is_whole() && (status == 0 || report.has_begun_test);
        plan.store.iter().for_each(|store| summary.diagnose(store, baseline, has_ended && !has_put_off));
        summary.write(file)
    }
}
