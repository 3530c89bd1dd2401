//! Proof that a JVM would find the tests that an earlier one found, and none of them due.

use super::due;
use crate::{Present, Rules};
use anyhow::Result;
use difa_model::{Checksum, Input, Note, TestHeader};
use difa_project::{Places, TestJvm, configuration_files, is_incidental_variable, is_launch_known, slow_digest};
use difa_store::Store;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

/// Digests of all that a build tool would give a JVM.
#[derive(Clone, Copy)]
pub struct Given {
    /// Settings, dependencies, resources, the tests' classes and the declarations of the program's, from which a test class
    /// may inherit tests.
    pub frame: u128,
    /// The program's classes, and the stamps of its build. Their changes can be judged without a JVM.
    pub program: u128,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    pub tests: Vec<String>,
    pub coverage_file: Option<PathBuf>,
    root: PathBuf,
    module: Option<String>,
    class_roots: Vec<String>,
    /// The files outside the class path, and the environment variables, that the tests' JVMs read.
    reads: BTreeSet<Input>,
    needs_build_files: bool,
    /// Their files are none of those that the build tool gives.
    has_helpers: bool,
    salt: u64,
    /// Of all that, of the frame that the JVM was given, and of the tests' recordings.
    state: Checksum,
    program: u128,
}

impl Proof {
    /// `jvm` is one that the build tool started.
    pub fn new(store: &Store, given: Given, tests: &[&TestHeader], jvm: &TestJvm, rules: &Rules) -> Result<Self> {
        let (mut reads, mut needs_build_files) = (BTreeSet::new(), tests.is_empty());
        let records = store.jvm_records(&tests.iter().map(|test| test.jvm).collect())?;
        for note in records.values().flat_map(|record| record.notes()) {
            match note {
                Note::Reads(all) => reads.extend(all.iter().map(|read| read.input.clone())),
                Note::Surroundings(_, it) => needs_build_files |= !is_launch_known(&it.options),
                _ => {}
            }
        }
        needs_build_files |= reads.contains(&Input::Connection);
        let has_helpers = tests.iter().any(|test| !test.helpers.is_empty())
            || reads.iter().any(|input| matches!(input, Input::Process(_)));
        reads.retain(|input| matches!(input, Input::File(..) | Input::Variable(_)));
        let proof = Self {
            tests: tests.iter().map(|test| test.name.clone()).collect(),
            coverage_file: jvm.coverage_file(),
            root: jvm.places.root.clone(),
            module: jvm.module.clone(),
            class_roots: jvm.roots.iter().map(|root| jvm.places.name(root)).collect(),
            reads,
            needs_build_files,
            has_helpers,
            salt: store.salt(),
            state: 0,
            program: given.program,
        };
        Ok(Self { state: proof.present_state(store, given, tests, rules)?, ..proof })
    }

    /// `has_unrecorded` says that the JVM also came to tests without a profile, which any change may reach.
    pub fn holds<'a>(
        &self,
        store: &Store,
        given: Given,
        has_unrecorded: bool,
        (rules, command): (&Arc<Rules>, &str),
        stored: impl Fn(&str) -> Option<&'a TestHeader>,
    ) -> bool {
        let Some(tests) = self.tests.iter().map(|test| stored(test)).collect::<Option<Vec<_>>>() else { return false };
        let is_none_due = || {
            let due = self.present(rules.clone()).and_then(|present| due(store, &tests, &present.under(command)));
            due.is_ok_and(|due| due.judged.len() == tests.len() && due.tests.iter().all(|test| test.known.is_none()))
        };
        self.present_state(store, given, &tests, rules).is_ok_and(|state| state == self.state)
            && if given.program == self.program {
                !self.has_helpers || is_none_due()
            } else {
                !has_unrecorded && is_none_due()
            }
    }

    /// The build as it is now.
    pub fn present(&self, rules: Arc<Rules>) -> Result<Present> {
        Present::of_roots(self.root.clone(), self.class_roots.iter().map(|path| self.root.join(path)).collect(), rules)
    }

    /// The whole environment counts: the JVM itself reads some of it, and so may the condition of a skipped test.
    fn present_state(&self, store: &Store, given: Given, tests: &[&TestHeader], rules: &Rules) -> Result<Checksum> {
        let places = Places { root: self.root.clone(), ..Places::default() };
        let is_read = |name: &str| !is_incidental_variable(name) || self.reads.contains(&Input::Variable(name.into()));
        let variables: BTreeMap<_, _> =
            std::env::vars_os().filter(|(name, _)| is_read(&name.to_string_lossy())).collect();
        let files: Vec<_> = self.reads.iter().map(|input| places.state(input, self.salt, &|_| true)).collect();
        let build_files = (self.needs_build_files)
            .then(|| configuration_files(&self.root, self.module.as_deref(), self.class_roots.iter().cloned()));
        let recordings: Vec<_> =
            tests.iter().map(|it| (it.recorded_at, it.outcome, &it.incomplete, &it.doubt)).collect();
        let are_whole = store.jvm_records(&tests.iter().map(|test| test.jvm).collect())?.values().all(|it| it.is_whole);
        let mut divergences = BTreeSet::new();
        store.new_divergences(&mut divergences)?;
        let state = format!("{:?}", (given.frame, variables, files, build_files, recordings, are_whole, divergences));
        Ok(slow_digest(self.salt, "", (state + &rules.description()).as_bytes()))
    }
}
