//! The evidence by which a later build need not start an execution's JVM.
//!
//! Only a framework can say what tests a module has. But if an execution's settings, resources and test classes are byte
//! for byte those of an earlier one, it would find the same tests, and the earlier one's proof tells whether any is due.

use crate::context::Context;
use crate::events::{Decision, Events};
use crate::names;
use anyhow::Result;
use difa_impact::{Given, Present, Proof, due};
use difa_project::TestJvm;
use difa_protocol::Candidate;
use difa_store::Store;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// What the JVMs of one execution came to.
#[derive(Default)]
pub struct Findings {
    /// By ranking: the description of one of its test JVMs.
    pub jvms: BTreeMap<usize, String>,
    pub tests: BTreeMap<String, Decision>,
    /// The methods that their authors have disabled.
    pub disabled: BTreeSet<String>,
    /// The beginnings of the names of tests that are known only once they run.
    groups: BTreeSet<String>,
    /// Such a group was put off, so it may have tests that nobody knows of.
    pub has_put_off_group: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ProvenExecution {
    pub folder: PathBuf,
    pub proof: Proof,
    disabled: BTreeSet<String>,
    /// The tests that an assumption or a condition skipped.
    unrecorded: Vec<String>,
}

impl Findings {
    pub fn note_candidate(&mut self, candidate: &Candidate) {
        match candidate {
            Candidate::Invocations(group) | Candidate::Whole(group) => _ = self.groups.insert(group.clone()),
            Candidate::Disabled(stem) => _ = self.disabled.insert(stem.clone()),
            Candidate::Class(_) | Candidate::Test(_) => {}
        }
    }

    /// `None` if any of its tests is still due.
    pub fn prove(
        self,
        folder: PathBuf,
        given: Given,
        events: &Events,
        store: &Store,
        context: &Context,
    ) -> Result<Option<ProvenExecution>> {
        let rules = &context.rules;
        let has_put_off = self.has_put_off_group || self.tests.keys().any(|test| events.tests[test].is_put_off());
        // No recording says what a factory without tests depends on.
        let has_empty_group = self.groups.iter().any(|group| {
            let mut tests = names::starting_with(&self.tests, group).map(|(test, _)| &test[group.len()..]);
            !tests.any(|rest| group.ends_with('#') || !rest.starts_with(char::is_alphanumeric))
        });
        let Some(jvm) = self.jvms.values().next().filter(|_| !has_put_off && !has_empty_group) else {
            return Ok(None);
        };
        // A test that its framework skipped has no profile.
        let (stored, mut unrecorded): (Vec<_>, _) = self.tests.into_keys().partition(|test| store.has_test(test));
        unrecorded.retain(|test| !self.disabled.contains(test));
        let headers = stored.iter().map(|test| store.header(test)).collect::<Result<Vec<_>, _>>()?;
        let headers: Vec<_> = headers.iter().collect();
        let proof = Proof::new(store, given, &headers, &TestJvm::parse(jvm), rules)?;
        // This comes second, so that it sees any file that has changed since a test read it.
        for jvm in self.jvms.values() {
            let due = due(store, &headers, &Present::of_jvm(jvm, rules.clone())?.under(&context.signature))?;
            if due.judged.len() < headers.len() || due.tests.iter().any(|test| test.known.is_some()) {
                return Ok(None);
            }
        }
        Ok(Some(ProvenExecution { folder, proof, disabled: self.disabled, unrecorded }))
    }
}

impl ProvenExecution {
    pub fn holds(&self, context: &Context, events: &Events, given: Given) -> bool {
        // Another execution of this run may have recorded the test again.
        let stored =
            |test: &str| context.known.get(test).filter(|_| events.tests.get(test) < Some(&Decision::Admitted));
        context.store.as_ref().is_some_and(|store| {
            self.proof.holds(store, given, !self.unrecorded.is_empty(), (&context.rules, &context.signature), stored)
        })
    }

    /// What its JVMs would come to.
    pub fn findings(&self) -> Findings {
        Findings {
            tests: self.proof.tests.iter().map(|test| (test.clone(), Decision::Unwanted)).collect(),
            disabled: self.disabled.iter().chain(&self.unrecorded).cloned().collect(),
            ..Findings::default()
        }
    }
}
