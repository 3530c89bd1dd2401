//! A run that skips tests, from the request to the summary.

use crate::answers::Answers;
use crate::context::{Context, Request};
use crate::ended::EndedRun;
use crate::summary::{self, Summary};
use crate::upkeep;
use anyhow::Result;
use difa_runner::{Chooser, Report};

pub struct Skipper(Answers);

impl Skipper {
    pub fn new(request: Request) -> Result<Self> {
        Ok(Self(Answers::new(Context::new(request)?)))
    }

    pub fn chooser(&mut self) -> &mut (dyn Chooser + 'static) {
        &mut self.0
    }

    /// Brings the store up to date, if the run records.
    pub fn finish(self, report: &Report) -> Result<Summary> {
        let has_met_jvm = self.0.has_met_jvm();
        let Answers { context, mut ledger, mut rankings, executions, mut events, audit, .. } = self.0;
        let audit = audit.map(|mut audit| {
            audit.changes = std::mem::take(&mut rankings.changes);
            audit.summary(&context, report)
        });
        match &audit {
            Some(audit) => events.forget_skips(&audit.would_skip),
            None => executions.complete_reports(&context, &mut events, report),
        }
        let store = context.store.as_ref().filter(|_| context.is_recording);
        if store.is_some() && report.is_whole() {
            (0..rankings.all.len()).for_each(|ranking| rankings.refresh(&context, &mut events, ranking));
        }
        let run = EndedRun { context: &context, events: &events, rankings: &rankings.all, report, has_met_jvm };
        // The summary reads tests that the upkeep may forget.
        let mut summary = summary::of(&run, audit);
        if let Some(store) = store {
            summary.forgotten = upkeep::update(&run, store, &mut ledger)?;
            ledger.proofs = executions.into_proofs(&context, &events, store, report);
            ledger.save(store);
            if has_met_jvm && (report.has_begun_test || summary.forgotten > 0) {
                store.prune()?;
            }
        }
        let full_run = ledger.full_run(context.command_digest).filter(|_| summary.skipped > 0);
        summary.times = full_run.map(|full| (context.began.elapsed(), full));
        Ok(summary)
    }
}
