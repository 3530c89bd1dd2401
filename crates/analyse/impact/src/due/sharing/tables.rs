//! Reads who wrote and who read each shared thing.

use super::reading::{Methods, Reading, Readings, Target, Targets};
use super::writing::{Write, writes_in};
use crate::world::build::Build;
use crate::world::class::Class;
use crate::world::recorded::{Jvm, scopes_of};
use anyhow::Result;
use difa_model::{Actor, Checksum, Input, Shared, Step, TestHeader};
use difa_project::is_read_by_jdk;
use difa_store::Store;
use rustc_hash::{FxHashMap, FxHashSet};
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
    /// By JVM: what set-ups wrote, each with its scope.
    pub(super) prepared: Vec<FxHashSet<(String, Target)>>,
    pub(super) readers: FxHashMap<Target, Vec<usize>>,
    /// What any test may read, such as the time zone.
    pub(super) read_by_all: Vec<Target>,
    pub(super) unwatched: Vec<Target>,
    pub(super) scenarios: FxHashMap<String, Vec<usize>>,
}

pub(super) struct Test {
    pub(super) name: String,
    /// Its own and its helpers: their positions, and their ids.
    pub(super) jvms: Vec<usize>,
    pub(super) jvm_ids: Vec<u64>,
    pub(super) module: Option<String>,
    pub(super) scopes: Vec<String>,
    pub(super) recorded_at: Duration,
    pub(super) has_failed: bool,
    pub(super) scenario: Option<String>,
    pub(super) readings: Readings,
    pub(super) keys: Option<Vec<u16>>,
}

/// JVMs that are held against one build.
pub struct Layer<'a> {
    pub jvms: &'a [Jvm],
    pub build: &'a Build,
    /// Gives each build of a class that they ran.
    pub class: &'a (dyn Fn(Checksum) -> &'a Class + Sync),
}

impl Test {
    fn new(header: &TestHeader) -> Self {
        Self {
            name: header.name.clone(),
            jvms: Vec::new(),
            jvm_ids: Vec::new(),
            module: header.identity.module.clone(),
            scopes: scopes_of(header).map(str::to_owned).collect(),
            recorded_at: header.recorded_at,
            has_failed: header.outcome.is_failure(),
            scenario: header.identity.scenario.clone(),
            readings: Readings::default(),
            keys: Some(Vec::new()),
        }
    }

    fn add_keys(&mut self, more: Option<&[u16]>) {
        self.keys = self.keys.take().zip(more).map(|(keys, more)| [&keys, more].concat());
        self.keys.iter_mut().for_each(|keys| keys.sort_unstable());
    }
}

impl Sharing {
    pub fn read(store: &Store, headers: &[&TestHeader], layers: &[Layer]) -> Result<Self> {
        let mut sharing = Self::default();
        let methods: Vec<_> =
            layers.iter().map(|it| Methods::new(it.jvms, it.build, it.class, &mut sharing.targets)).collect();
        let jvms: Vec<_> = layers
            .iter()
            .zip(&methods)
            .flat_map(|(it, methods)| it.jvms.iter().map(move |jvm| (jvm, methods)))
            .collect();
        let mut tests_of = FxHashMap::<&str, Vec<usize>>::default();
        for &test in jvms.iter().flat_map(|(jvm, _)| &jvm.tests) {
            sharing.tests.entry(test).or_insert_with(|| {
                scopes_of(headers[test]).for_each(|scope| tests_of.entry(scope).or_default().push(test));
                Test::new(headers[test])
            });
        }
        for (number, (jvm, _)) in jvms.iter().enumerate() {
            sharing.writes.extend(writes_in(number, jvm, &tests_of, &mut sharing.targets));
        }
        for (jvm, methods) in &jvms {
            let readings = methods.readings(store, headers, jvm, &mut sharing.targets)?;
            sharing.add_jvm(jvm, readings, &tests_of);
        }
        sharing.index(jvms.iter().map(|it| it.0));
        Ok(sharing)
    }

    fn add_jvm(&mut self, jvm: &Jvm, readings: Vec<Readings>, tests_of: &FxHashMap<&str, Vec<usize>>) {
        let (mut steps, mut prepared) = (FxHashMap::<usize, Vec<usize>>::default(), FxHashSet::default());
        for (position, step) in jvm.steps.steps.iter().enumerate() {
            if let Actor::BeforeTests(scope) | Actor::AfterTests(scope) = &step.actor {
                prepared.extend(step.writes.iter().map(|write| (scope.clone(), self.targets.add(&write.0))));
            }
            if let Actor::Test(name) = &step.actor {
                tests_of
                    .get(name.as_str())
                    .into_iter()
                    .flatten()
                    .for_each(|&it| steps.entry(it).or_default().push(position));
            }
        }
        // What a test leaves in a server that it has started cannot be told from the server's start.
        let is_started_by_test = matches!(jvm.steps.steps.first(), Some(Step { actor: Actor::Test(_), .. }));
        let is_scenario = jvm.is_helper && is_started_by_test && steps.len() > 1;
        for (number, readings) in jvm.tests.iter().zip(readings) {
            let test = self.tests.get_mut(number).expect("it was added");
            test.jvms.push(self.positions.len());
            test.jvm_ids.push(jvm.id);
            test.scenario = test.scenario.take().or(is_scenario.then(|| format!("{:016x}", jvm.id)));
            match steps.get(number).map(Vec::as_slice) {
                Some(&[only]) => test.add_keys(jvm.steps.steps[only].keys.as_deref()),
                _ if readings.is_empty() => {}
                _ => test.add_keys(None),
            }
            for (target, reading) in readings {
                test.readings.entry(target).and_modify(|other| *other = Reading::WHOLE).or_insert(reading);
            }
        }
        self.prepared.push(prepared);
        self.positions.push(steps.into_iter().map(|(test, all)| (test, all[all.len() - 1])).collect());
    }

    fn index<'a>(&mut self, jvms: impl Iterator<Item = &'a Jvm>) {
        for (at, write) in self.writes.iter().enumerate() {
            self.writes_to.entry(write.target).or_default().push(at);
            write.tests.iter().for_each(|&test| self.writes_by.entry(test).or_default().push(at));
        }
        for (&number, test) in &self.tests {
            test.readings.keys().for_each(|&target| self.readers.entry(target).or_default().push(number));
            test.scenario.iter().for_each(|it| self.scenarios.entry(it.clone()).or_default().push(number));
        }
        let unwatched: Vec<_> = jvms.flat_map(|jvm| &jvm.steps.unwatched).collect();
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
