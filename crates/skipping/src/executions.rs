//! Spares Maven the start of a test JVM that would run nothing.
//!
//! Only a framework can say what tests a module has. But if an execution's settings, classes and resources are byte for
//! byte those of an earlier one, it would find the same tests, and the earlier one's receipt says that none is due.

use crate::receipt::Receipt;
use crate::{Fate, Skipper, digests};
use anyhow::Result;
use difa_builds::TestJvm;
use difa_impact::{Present, due};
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
    Spared(Receipt),
}

impl Skipper {
    pub(crate) fn has_work(&mut self, execution: difa_protocol::Execution) -> bool {
        if self.is_for_list {
            return true;
        }
        let (inputs, folder) = (digests::of_execution(&execution), execution.folder);
        // Another execution of this run may have recorded the test again.
        let stored = |test: &str| self.known.get(test).filter(|_| self.heard.tests.get(test) < Some(&Fate::Admitted));
        let holds =
            |receipt: &&Receipt| (&receipt.folder, receipt.inputs) == (&folder, inputs) && receipt.holds(stored);
        let receipt = self.ledger.receipts.iter().find(holds).cloned();
        for test in receipt.iter().flat_map(|receipt| &receipt.tests) {
            self.heard.tests.entry(test.clone()).or_insert(Fate::Unwanted);
            self.judged.insert(self.known.positions[test]);
        }
        let has_work = receipt.is_none();
        let state = receipt.map_or(State::Running, State::Spared);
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

    /// `has_unfinished_method` says that a method which was let run did not come to the end of its invocations.
    pub(crate) fn file_receipts(&mut self, store: &Store, report: &Report, has_unfinished_method: bool) {
        let executions = std::mem::take(&mut self.executions);
        let is_replaced = |folder: &Path| executions.iter().any(|execution| execution.folder == folder);
        self.ledger.receipts.retain(|it| !is_replaced(&it.folder) && it.folder.starts_with(&self.root));
        for execution in executions {
            // Without a receipt the next run only starts a JVM, and meets any error there.
            let receipt = match execution.state {
                State::Spared(receipt) => Some(receipt),
                State::Passed if report.is_whole() => {
                    self.receipt_for(execution, store, has_unfinished_method).ok().flatten()
                }
                _ => None,
            };
            self.ledger.receipts.extend(receipt);
        }
    }

    /// `None` if any of its tests is still due.
    fn receipt_for(&self, execution: Execution, store: &Store, has_unfinished_method: bool) -> Result<Option<Receipt>> {
        let is_over_budget = execution.tests.iter().any(|test| self.heard.tests[test] == Fate::OverBudget);
        let Some(jvm) = execution.jvms.values().next().filter(|_| !is_over_budget) else { return Ok(None) };
        // A test that its framework skipped has no profile.
        let stored = execution.tests.iter().filter(|test| store.has_test(test));
        let headers = stored.map(|test| store.header(test)).collect::<Result<Vec<_>, _>>()?;
        let headers: Vec<_> = headers.iter().collect();
        let is_conditional = has_unfinished_method || headers.len() < execution.tests.len();
        let root = TestJvm::parse(jvm).places.root;
        let receipt = Receipt::new(store, (execution.folder, execution.inputs), &headers, root, is_conditional)?;
        // This comes second, so that it sees any file that has changed since a test read it.
        for jvm in execution.jvms.values() {
            let due = due(store, &headers, &Present::of_jvm(jvm)?)?;
            if due.judged.len() < headers.len() || due.tests.iter().any(|test| test.known.is_some()) {
                return Ok(None);
            }
        }
        Ok(Some(receipt))
    }
}
