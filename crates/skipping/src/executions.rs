//! Spares Maven the start of a test JVM that would run nothing.
//!
//! Only a framework can say what tests a module has. But if an execution's settings, classes and resources are byte for
//! byte those of an earlier one, it would find the same tests, and the earlier one's proof says that none is due.

use crate::{Fate, Skipper, digests};
use anyhow::Result;
use difa_builds::TestJvm;
use difa_impact::{Present, Proof, due};
use difa_runner::Report;
use difa_store::Store;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub struct Execution {
    folder: PathBuf,
    inputs: u128,
    /// By ranking: the description of one of its test JVMs.
    pub jvms: BTreeMap<usize, String>,
    pub tests: BTreeSet<String>,
    state: State,
}

enum State {
    Running,
    Passed,
    Spared(Proof),
}

impl Skipper {
    pub(crate) fn has_work(&mut self, execution: difa_protocol::Execution) -> bool {
        if self.is_for_list {
            return true;
        }
        let (inputs, folder) = (digests::of_execution(&execution), execution.folder);
        // Another execution of this run may have recorded the test again.
        let stored = |test: &str| self.known.get(test).filter(|_| self.heard.tests.get(test) < Some(&Fate::Admitted));
        let holds = |proof: &&Proof| self.store.as_ref().is_some_and(|store| proof.holds(store, inputs, stored));
        let proof = self.ledger.proofs.iter().filter(|it| it.0 == folder).map(|it| &it.1).find(holds).cloned();
        for test in proof.iter().flat_map(|proof| &proof.tests) {
            self.heard.tests.entry(test.clone()).or_insert(Fate::Unwanted);
            self.judged.insert(self.known.positions[test]);
        }
        let has_work = proof.is_none();
        let state = proof.map_or(State::Running, State::Spared);
        self.executions.push(Execution { folder, inputs, jvms: BTreeMap::new(), tests: BTreeSet::new(), state });
        has_work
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
        self.ledger.proofs.retain(|(folder, _)| !is_replaced(folder) && folder.starts_with(&self.root));
        for execution in executions {
            let folder = execution.folder.clone();
            // Without a proof the next run only starts a JVM, and meets any error there.
            let proof = match execution.state {
                State::Spared(proof) => Some(proof),
                State::Passed if report.is_whole() => self.proof_for(execution, store).ok().flatten(),
                _ => None,
            };
            self.ledger.proofs.extend(proof.map(|proof| (folder, proof)));
        }
    }

    /// `None` if any of its tests is still due.
    fn proof_for(&self, execution: Execution, store: &Store) -> Result<Option<Proof>> {
        let is_over_budget = execution.tests.iter().any(|test| self.heard.tests[test] == Fate::OverBudget);
        let Some(jvm) = execution.jvms.values().next().filter(|_| !is_over_budget) else { return Ok(None) };
        // A test that its framework skipped has no profile.
        let stored = execution.tests.iter().filter(|test| store.has_test(test));
        let headers = stored.map(|test| store.header(test)).collect::<Result<Vec<_>, _>>()?;
        let headers: Vec<_> = headers.iter().collect();
        let proof = Proof::new(store, execution.inputs, &headers, &TestJvm::parse(jvm))?;
        // This comes second, so that it sees any file that has changed since a test read it.
        for jvm in execution.jvms.values() {
            let due = due(store, &headers, &Present::of_jvm(jvm)?)?;
            if due.judged.len() < headers.len() || due.tests.iter().any(|test| test.known.is_some()) {
                return Ok(None);
            }
        }
        Ok(Some(proof))
    }
}
