//! Proof that none of the tests of an execution of Surefire is due, for as long as nothing that they depend on changes.

use crate::digests::{self, digest};
use anyhow::Result;
use difa_builds::Places;
use difa_model::{Input, Note, TestHeader};
use difa_store::Store;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub folder: PathBuf,
    /// Of the execution's settings and class path.
    pub inputs: u128,
    pub tests: Vec<String>,
    root: PathBuf,
    /// The files outside the class path, and the environment variables, that the tests' JVMs read.
    reads: BTreeSet<Input>,
    /// A test was skipped by a condition or an assumption, which may have read any variable.
    is_conditional: bool,
    /// Of the tests' recordings and of all that they read.
    state: u128,
}

impl Receipt {
    /// `root` is where the paths that the tests read start from.
    pub fn new(
        store: &Store,
        (folder, inputs): (PathBuf, u128),
        tests: &[&TestHeader],
        root: PathBuf,
        is_conditional: bool,
    ) -> Result<Self> {
        let mut reads = BTreeSet::new();
        for note in store.notes(&tests.iter().map(|test| test.jvm).collect())?.into_values().flatten() {
            if let Note::Reads(all) = note {
                let inputs = all.into_iter().map(|read| read.input);
                reads.extend(inputs.filter(|input| matches!(input, Input::File(..) | Input::Variable(_))));
            }
        }
        let names = tests.iter().map(|test| test.name.clone()).collect();
        let receipt = Self { folder, inputs, tests: names, root, reads, is_conditional, state: 0 };
        Ok(Self { state: receipt.present_state(tests), ..receipt })
    }

    pub fn holds<'a>(&self, stored: impl Fn(&str) -> Option<&'a TestHeader>) -> bool {
        let tests: Option<Vec<_>> = self.tests.iter().map(|test| stored(test)).collect();
        tests.is_some_and(|tests| self.present_state(&tests) == self.state)
    }

    fn present_state(&self, tests: &[&TestHeader]) -> u128 {
        let places = Places { root: self.root.clone(), folders: Vec::new() };
        let state = |input: &Input| match input {
            Input::Variable(name) => digest(&std::env::var_os(name)),
            file => digest(&places.state(file, &|_| true)),
        };
        let recordings: Vec<_> = tests.iter().map(|test| (test.recorded_at, test.outcome, &test.incomplete)).collect();
        let reads: Vec<_> = self.reads.iter().map(state).collect();
        digest(&(recordings, reads, self.is_conditional.then(digests::of_environment)))
    }
}
