//! Reads who wrote and who read each shared thing.

use super::reading::{Methods, Readings, Target, Targets};
use super::writing::{Write, writes_in};
use crate::world::build::Build;
use crate::world::class::Class;
use crate::world::recorded::{Jvm, scopes_of};
use anyhow::Result;
use difa_model::{Actor, Checksum, Input, Shared, TestHeader};
use difa_project::is_read_by_jdk;
use difa_store::Store;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::time::Duration;

#[derive(Default)]
pub struct Sharing {
    pub(super) targets: Targets,
    pub(super) tests: BTreeMap<usize, Test>,
    pub(super) writes: Vec<Write>,
    /// Both hold positions in `writes`.
    pub(super) writes_to: FxHashMap<Target, Vec<usize>>,
    pub(super) writes_by: FxHashMap<usize, Vec<usize>>,
    /// By JVM, then by test: the position of its step, also if it has since been recorded in another.
    pub(super) positions: Vec<FxHashMap<usize, usize>>,
    pub(super) readers: FxHashMap<Target, Vec<usize>>,
    /// What any test may read, such as the time zone.
    pub(super) read_by_all: Vec<Target>,
    pub(super) unwatched: Vec<Target>,
    pub(super) scenarios: FxHashMap<String, Vec<usize>>,
}

pub(super) struct Test {
    pub(super) name: String,
    pub(super) jvm: usize,
    pub(super) jvm_id: u64,
    pub(super) module: Option<String>,
    pub(super) recorded_at: Duration,
    pub(super) has_failed: bool,
    pub(super) scenario: Option<String>,
    pub(super) readings: Readings,
    pub(super) keys: Option<Vec<u16>>,
}

impl Sharing {
    /// `class` gives each build of a class that the JVMs ran.
    pub fn read<'c>(
        store: &Store,
        headers: &[&TestHeader],
        jvms: &[Jvm],
        build: &Build,
        class: impl Fn(Checksum) -> &'c Class + Sync,
    ) -> Result<Self> {
        let mut sharing = Self::default();
        let methods = Methods::new(jvms, build, class, &mut sharing.targets);
        let mut tests_of = FxHashMap::<&str, Vec<usize>>::default();
        for &test in jvms.iter().flat_map(|jvm| &jvm.tests) {
            scopes_of(headers[test]).for_each(|scope| tests_of.entry(scope).or_default().push(test));
        }
        for (number, jvm) in jvms.iter().enumerate() {
            sharing.writes.extend(writes_in(number, jvm, &tests_of, &mut sharing.targets));
        }
        for (number, jvm) in jvms.iter().enumerate() {
            let mut steps = FxHashMap::<usize, Vec<usize>>::default();
            for (position, step) in jvm.steps.steps.iter().enumerate() {
                if let Actor::Test(name) = &step.actor {
                    tests_of
                        .get(name.as_str())
                        .into_iter()
                        .flatten()
                        .for_each(|&it| steps.entry(it).or_default().push(position));
                }
            }
            for (&test, readings) in
                jvm.tests.iter().zip(methods.readings(store, headers, jvm, &mut sharing.targets)?)
            {
                let TestHeader { name, identity, recorded_at, outcome, .. } = headers[test];
                let keys = match steps.get(&test).map(Vec::as_slice) {
                    Some(&[only]) => jvm.steps.steps[only].keys.clone(),
                    _ => None,
                };
                let (name, module, scenario) = (name.clone(), identity.module.clone(), identity.scenario.clone());
                let (recorded_at, has_failed) = (*recorded_at, outcome.is_failure());
                let found = Test {
                    name,
                    jvm: number,
                    jvm_id: jvm.id,
                    module,
                    recorded_at,
                    has_failed,
                    scenario,
                    readings,
                    keys,
                };
                sharing.tests.insert(test, found);
            }
            sharing.positions.push(steps.into_iter().map(|(test, all)| (test, all[all.len() - 1])).collect());
        }
        sharing.index(jvms);
        Ok(sharing)
    }

    fn index(&mut self, jvms: &[Jvm]) {
        for (at, write) in self.writes.iter().enumerate() {
            self.writes_to.entry(write.target).or_default().push(at);
            write.tests.iter().for_each(|&test| self.writes_by.entry(test).or_default().push(at));
        }
        for (&number, test) in &self.tests {
            test.readings.keys().for_each(|&target| self.readers.entry(target).or_default().push(number));
            test.scenario.iter().for_each(|it| self.scenarios.entry(it.clone()).or_default().push(number));
        }
        let unwatched: Vec<_> = jvms.iter().flat_map(|jvm| &jvm.steps.unwatched).collect();
        for (target, shared) in self.targets.all.iter().enumerate() {
            let covers = |it: &&Shared| match (it, shared) {
                (Shared::Field(class, field), Shared::Field(own, _)) if field == "*" => class == own,
                _ => *it == shared,
            };
            self.unwatched.extend(unwatched.iter().any(covers).then_some(target));
            self.read_by_all.extend((is_read_by_all(shared) && self.writes_to.contains_key(&target)).then_some(target));
        }
    }
}

pub(super) fn is_read_by_all(shared: &Shared) -> bool {
    matches!(shared, Shared::Default(_))
        || matches!(shared, Shared::Input(Input::Property(name)) if is_read_by_jdk(name))
}
