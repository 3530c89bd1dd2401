//! Spares a build the start of a test JVM that would run nothing.
//!
//! Only a framework can say what tests a module has. But if an execution's settings, resources and test classes are byte
//! for byte those of an earlier one, it would find the same tests, and the earlier one's proof tells whether any is due.

use crate::{Fate, Skipper, digests, names};
use anyhow::Result;
use difa_impact::{Given, Proof, due};
use difa_project::TestJvm;
use difa_protocol::Candidate;
use difa_runner::Report;
use difa_store::Store;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub struct Execution {
    folder: PathBuf,
    pub reports: Option<PathBuf>,
    pub began: SystemTime,
    /// `None` if it can have no proof.
    given: Option<Given>,
    /// By ranking: the description of one of its test JVMs.
    pub jvms: BTreeMap<usize, String>,
    pub tests: BTreeMap<String, Fate>,
    /// The methods that their authors have disabled.
    pub disabled: BTreeSet<String>,
    /// The beginnings of the names of tests that are known only once they run.
    groups: BTreeSet<String>,
    state: State,
}

enum State {
    Running,
    Passed,
    Spared(Box<ProvenExecution>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ProvenExecution {
    folder: PathBuf,
    proof: Proof,
    disabled: BTreeSet<String>,
    /// The tests that an assumption or a condition skipped.
    unrecorded: Vec<String>,
}

impl Execution {
    pub fn note_candidate(&mut self, candidate: &Candidate) {
        match candidate {
            Candidate::Invocations(group) | Candidate::Whole(group) => _ = self.groups.insert(group.clone()),
            Candidate::Disabled(stem) => _ = self.disabled.insert(stem.clone()),
            Candidate::Class(_) | Candidate::Test(_) => {}
        }
    }

    pub fn is_spared(&self) -> bool {
        matches!(self.state, State::Spared(_))
    }
}

impl Skipper {
    pub(crate) fn has_work(&mut self, asked: difa_protocol::Execution) -> bool {
        let mut given = (!self.is_for_list && !asked.settings.is_empty()).then(|| digests::of_execution(&asked));
        // Their JVMs are known only by the folder, so it could not be told which of them found a test.
        if let Some(other) = self.execution_in(&asked.folder) {
            (other.given, given) = (None, None);
        }
        let proven = given.and_then(|given| self.proven(&asked.folder, given));
        let (jvms, tests, disabled, groups) = Default::default();
        let (folder, reports, began) = (asked.folder, asked.reports, SystemTime::now());
        let mut execution =
            Execution { folder, reports, began, given, jvms, tests, disabled, groups, state: State::Running };
        if let Some(proven) = proven {
            for test in &proven.proof.tests {
                self.heard.tests.entry(test.clone()).or_insert(Fate::Unwanted);
                self.judged.insert(self.known.positions[test]);
                execution.tests.insert(test.clone(), Fate::Unwanted);
            }
            self.heard.folders_with_skips.insert(execution.folder.clone());
            execution.disabled = proven.disabled.iter().chain(&proven.unrecorded).cloned().collect();
            execution.state = State::Spared(proven.into());
        }
        let has_work = !execution.is_spared();
        self.executions.push(execution);
        has_work
    }

    /// Also carries its coverage, without which it cannot be spared.
    fn proven(&self, folder: &Path, given: Given) -> Option<ProvenExecution> {
        // Another execution of this run may have recorded the test again.
        let stored = |test: &str| self.known.get(test).filter(|_| self.heard.tests.get(test) < Some(&Fate::Admitted));
        let (store, mut proven) = (self.store.as_ref()?, self.ledger.proofs.iter().filter(|it| it.folder == folder));
        let proven = proven.find(|it| it.proof.holds(store, given, !it.unrecorded.is_empty(), stored))?;
        if let Some(file) = &proven.proof.coverage_file {
            self.carry_coverage(proven.proof.tests.iter(), &proven.proof.present().ok()?, file).ok()?;
        }
        Some(proven.clone())
    }

    pub(crate) fn execution_in(&mut self, folder: &Path) -> Option<&mut Execution> {
        let last = self.executions.iter_mut().rfind(|execution| execution.folder == folder);
        last.filter(|execution| matches!(execution.state, State::Running))
    }

    pub(crate) fn note_passed(&mut self, folder: &Path) {
        self.execution_in(folder).into_iter().for_each(|execution| execution.state = State::Passed);
    }

    pub(crate) fn file_proofs(&mut self, store: &Store, report: &Report) {
        let executions = std::mem::take(&mut self.executions);
        let is_replaced = |folder: &Path| executions.iter().any(|execution| execution.folder == folder);
        self.ledger.proofs.retain(|it| !is_replaced(&it.folder) && it.folder.starts_with(&self.root));
        for execution in executions {
            // Without a proof the next run only starts a JVM, and meets any error there.
            let proven = match execution.state {
                State::Spared(proven) => Some(*proven),
                State::Passed if report.is_whole() => self.proof_for(execution, store).ok().flatten(),
                _ => None,
            };
            self.ledger.proofs.extend(proven);
        }
    }

    /// `None` if any of its tests is still due.
    fn proof_for(&self, execution: Execution, store: &Store) -> Result<Option<ProvenExecution>> {
        let is_over_budget = execution.tests.keys().any(|test| self.heard.tests[test] == Fate::OverBudget);
        // No recording says what a factory without tests depends on.
        let has_empty_group = execution.groups.iter().any(|group| {
            let mut tests = names::starting_with(&execution.tests, group).map(|(test, _)| &test[group.len()..]);
            !tests.any(|rest| group.ends_with('#') || !rest.starts_with(char::is_alphanumeric))
        });
        let known = execution.jvms.values().next().zip(execution.given).filter(|_| !is_over_budget && !has_empty_group);
        let Some((jvm, given)) = known else { return Ok(None) };
        // A test that its framework skipped has no profile.
        let (stored, mut unrecorded): (Vec<_>, _) = execution.tests.into_keys().partition(|test| store.has_test(test));
        unrecorded.retain(|test| !execution.disabled.contains(test));
        let headers = stored.iter().map(|test| store.header(test)).collect::<Result<Vec<_>, _>>()?;
        let headers: Vec<_> = headers.iter().collect();
        let proof = Proof::new(store, given, &headers, &TestJvm::parse(jvm))?;
        // This comes second, so that it sees any file that has changed since a test read it.
        for jvm in execution.jvms.values() {
            let due = due(store, &headers, &difa_impact::Present::of_jvm(jvm)?)?;
            if due.judged.len() < headers.len() || due.tests.iter().any(|test| test.known.is_some()) {
                return Ok(None);
            }
        }
        Ok(Some(ProvenExecution { folder: execution.folder, proof, disabled: execution.disabled, unrecorded }))
    }
}
