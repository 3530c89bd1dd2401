//! Proof that none of some tests is due, for as long as nothing changes that lies outside their class path and options.

use anyhow::Result;
use difa_builds::{Places, TestJvm, configuration_files, is_incidental_variable, slow_digest};
use difa_model::{Checksum, Input, Note, TestHeader};
use difa_store::Store;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

#[derive(Clone, Serialize, Deserialize)]
pub struct Proof {
    pub tests: Vec<String>,
    root: PathBuf,
    module: Option<String>,
    class_roots: Vec<String>,
    /// The files outside the class path, and the environment variables, that the tests' JVMs read.
    reads: BTreeSet<Input>,
    salt: u64,
    /// Of all that, and of the tests' recordings.
    state: Checksum,
}

impl Proof {
    /// `given` is a digest of all that the build tool would give the tests' JVM, and `jvm` is one that it started.
    pub fn new(store: &Store, given: u128, tests: &[&TestHeader], jvm: &TestJvm) -> Result<Self> {
        let mut reads = BTreeSet::new();
        let records = store.jvm_records(&tests.iter().map(|test| test.jvm).collect())?;
        for note in records.into_values().flat_map(|record| record.notes) {
            if let Note::Reads(all) = note {
                let inputs = all.into_iter().map(|read| read.input);
                reads.extend(inputs.filter(|input| matches!(input, Input::File(..) | Input::Variable(_))));
            }
        }
        let proof = Self {
            tests: tests.iter().map(|test| test.name.clone()).collect(),
            root: jvm.places.root.clone(),
            module: jvm.module.clone(),
            class_roots: jvm.roots.iter().map(|root| jvm.places.name(root)).collect(),
            reads,
            salt: store.salt(),
            state: 0,
        };
        Ok(Self { state: proof.present_state(store, given, tests)?, ..proof })
    }

    pub fn holds<'a>(&self, store: &Store, given: u128, stored: impl Fn(&str) -> Option<&'a TestHeader>) -> bool {
        let tests: Option<Vec<_>> = self.tests.iter().map(|test| stored(test)).collect();
        tests.is_some_and(|tests| self.present_state(store, given, &tests).is_ok_and(|state| state == self.state))
    }

    /// The whole environment counts: the JVM itself reads some of it, and so may the condition of a skipped test.
    fn present_state(&self, store: &Store, given: u128, tests: &[&TestHeader]) -> Result<Checksum> {
        let places = Places { root: self.root.clone(), ..Places::default() };
        let is_read = |name: &str| !is_incidental_variable(name) || self.reads.contains(&Input::Variable(name.into()));
        let variables: BTreeMap<_, _> =
            std::env::vars_os().filter(|(name, _)| is_read(&name.to_string_lossy())).collect();
        let files: Vec<_> = self.reads.iter().map(|input| places.state(input, self.salt, &|_| true)).collect();
        let build_files = configuration_files(&self.root, self.module.as_deref(), self.class_roots.iter().cloned());
        let recordings: Vec<_> =
            tests.iter().map(|it| (it.recorded_at, it.outcome, &it.incomplete, &it.doubt)).collect();
        let are_whole = store.jvm_records(&tests.iter().map(|test| test.jvm).collect())?.values().all(|it| it.is_whole);
        let mut divergences = BTreeSet::new();
        store.new_divergences(&mut divergences)?;
        let state = format!("{:?}", (given, variables, files, build_files, recordings, are_whole, divergences));
        Ok(slow_digest(self.salt, "", state.as_bytes()))
    }
}
