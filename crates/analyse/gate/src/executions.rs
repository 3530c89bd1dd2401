//! Follows each run of Surefire, Failsafe or a test task, and spares the start of a test JVM that would run nothing.

use crate::build_reports::{carry_coverage, list_skipped_tests};
use crate::context::Context;
use crate::digests;
use crate::events::{Decision, Events};
use crate::proofs::{Findings, ProvenExecution};
use difa_impact::Given;
use difa_runner::Report;
use difa_store::Store;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub struct Executions {
    /// Of earlier runs.
    proofs: Vec<ProvenExecution>,
    begun: Vec<Execution>,
}

struct Execution {
    folder: PathBuf,
    reports: Option<PathBuf>,
    began: SystemTime,
    /// `None` if it can have no proof.
    given: Option<Given>,
    findings: Findings,
    state: State,
}

enum State {
    Running,
    Passed,
    Spared(Box<ProvenExecution>),
}

impl Executions {
    pub fn new(proofs: Vec<ProvenExecution>) -> Self {
        Self { proofs, begun: Vec::new() }
    }

    /// Returns the execution's tests if none is due, and `None` if its JVM must start. An audit starts it all the same.
    pub fn begin(
        &mut self,
        context: &Context,
        events: &mut Events,
        asked: difa_protocol::Execution,
    ) -> Option<Vec<String>> {
        let mut given = (context.is_gate() && !asked.settings.is_empty()).then(|| digests::of_execution(&asked));
        // Their JVMs are known only by the folder, so it could not be told which of them found a test.
        if let Some(other) = self.running_in(&asked.folder) {
            (other.given, given) = (None, None);
        }
        let proven = given.and_then(|given| self.proven(context, events, &asked.folder, given));
        let spared = proven.as_ref().map(|proven| proven.proof.tests.clone());
        let proven = proven.filter(|_| !context.is_audit);
        if let Some(tests) = spared.as_ref().filter(|_| !context.is_audit) {
            tests.iter().for_each(|test| _ = events.tests.entry(test.clone()).or_insert(Decision::Unwanted));
            events.folders_with_skips.insert(asked.folder.clone());
        }
        self.begun.push(Execution {
            folder: asked.folder,
            reports: asked.reports,
            began: SystemTime::now(),
            given,
            findings: proven.as_ref().map(ProvenExecution::findings).unwrap_or_default(),
            state: proven.map_or(State::Running, |proven| State::Spared(proven.into())),
        });
        spared
    }

    /// Also carries its coverage, without which it cannot be spared.
    fn proven(&self, context: &Context, events: &Events, folder: &Path, given: Given) -> Option<ProvenExecution> {
        let proven = self.proofs.iter().find(|it| it.folder == folder && it.holds(context, events, given))?;
        if let Some(file) = proven.proof.coverage_file.as_ref().filter(|_| !context.is_audit) {
            carry_coverage(
                context,
                events,
                proven.proof.tests.iter(),
                &proven.proof.present(context.rules.clone()).ok()?,
                file,
            )
            .ok()?;
        }
        Some(proven.clone())
    }

    fn running_in(&mut self, folder: &Path) -> Option<&mut Execution> {
        let last = self.begun.iter_mut().rfind(|execution| execution.folder == folder);
        last.filter(|execution| matches!(execution.state, State::Running))
    }

    pub fn findings_in(&mut self, folder: &Path) -> Option<&mut Findings> {
        self.running_in(folder).map(|execution| &mut execution.findings)
    }

    pub fn note_passed(&mut self, folder: &Path) {
        self.running_in(folder).into_iter().for_each(|execution| execution.state = State::Passed);
    }

    pub fn complete_reports(&self, context: &Context, events: &mut Events, report: &Report) {
        for Execution { reports, began, findings, state, .. } in &self.begun {
            let is_spared = matches!(state, State::Spared(_));
            if let Some(folder) = reports
                && let Err(error) = list_skipped_tests(context, report, (folder, *began), findings, is_spared)
            {
                events.warnings.insert(format!("the reports in {} lack skipped tests: {error:#}", folder.display()));
            }
        }
    }

    /// Those for the next run.
    pub fn into_proofs(
        self,
        context: &Context,
        events: &Events,
        store: &Store,
        report: &Report,
    ) -> Vec<ProvenExecution> {
        let Self { mut proofs, begun } = self;
        let is_replaced = |folder: &Path| begun.iter().any(|execution| execution.folder == folder);
        proofs.retain(|it| !is_replaced(&it.folder) && it.folder.starts_with(&context.root));
        // Without a proof the next run only starts a JVM, and meets any error there.
        proofs.extend(begun.into_iter().filter_map(|it| match it.state {
            State::Spared(proven) => Some(*proven),
            State::Passed if report.is_whole() => {
                it.findings.prove(it.folder, it.given?, events, store, context).ok()?
            }
            _ => None,
        }));
        proofs
    }
}
