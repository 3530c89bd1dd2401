//! Collects what each step of one JVM leaves behind, and finds where that differs from the step's earlier recording.

use super::ReadLog;
use super::earlier_steps::{EarlierSteps, History};
use super::report::Report;
use difa_model::{Actor, Divergence, Note, Shared, Step, Steps};
use difa_store::{Result, Store};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::time::SystemTime;
use xxhash_rust::xxh3::xxh3_64;

/// What changes in more places than this at once is no longer followed.
const MOST_CHANGES: usize = 10_000;

/// In the order of `DifaSteps.java`.
#[derive(Clone, Copy)]
pub enum StepKind {
    Test,
    BeforeTests,
    AfterTests,
    SharedSetup,
}

impl StepKind {
    pub const ALL: [Self; 4] = [Self::Test, Self::BeforeTests, Self::AfterTests, Self::SharedSetup];
}

pub struct StepLog {
    store: Store,
    jvm: u64,
    /// Whether the store had tests before, which a divergence could outdate.
    has_readers: bool,
    log: Steps,
    history: History,
    /// The steps before this position have been compared.
    compared: usize,
    /// By JVM.
    earlier: FxHashMap<u64, EarlierSteps>,
    /// The test that ended last, and the JVM of its earlier recording.
    last_test: (String, Option<u64>),
    diverged: FxHashSet<(Shared, Option<u16>)>,
    /// The keys that were looked up since the last step of a test or of a class's set-up.
    keys_so_far: Vec<u16>,
    /// Tests ran side by side, or a class lacks its probes.
    pub are_keys_unknown: bool,
    /// A step's report was lost.
    pub has_gap: bool,
    /// In a helper: the paths of its roots, by which to find the earlier helper that it stands in for.
    pub roots_of_helper: Option<Vec<String>>,
    /// How much of the log has been given out.
    taken: [usize; 3],
}

impl StepLog {
    pub fn new(store: Store, jvm: u64) -> Self {
        let (log, history, earlier, last_test, diverged, keys_so_far) = Default::default();
        let (has_readers, compared, are_keys_unknown, has_gap) = (!store.is_empty(), 0, false, false);
        Self {
            store,
            jvm,
            has_readers,
            log,
            history,
            compared,
            earlier,
            last_test,
            diverged,
            keys_so_far,
            are_keys_unknown,
            has_gap,
            roots_of_helper: None,
            taken: [0; 3],
        }
    }

    /// `test` is the handle of one that ends. What differs is in the store before its new profile can be.
    pub fn end_step(
        &mut self,
        kind: StepKind,
        test: u32,
        scope: &str,
        report: Option<&str>,
        reads: &mut ReadLog,
    ) -> Result<()> {
        let Some(mut report) = report.and_then(Report::parse) else {
            self.has_gap = true;
            return Ok(());
        };
        let (written, used) = reads.end_step(matches!(kind, StepKind::Test));
        report.writes.extend(written);
        report.uses.extend(used);
        let too_many = report
            .writes
            .extract_if(.., |(it, changes)| changes.len() > MOST_CHANGES || self.log.unwatched.contains(it));
        self.log.unwatched.extend(too_many.map(|it| it.0).chain(report.unwatched).collect::<BTreeSet<_>>());
        self.log.shared_instances.append(&mut report.shared_instances);

        // Tests that run side by side may each have done all of it.
        let mut running: Vec<_> = reads.running_tests().collect();
        running.sort_by_key(|&(handle, _)| handle == test);
        self.are_keys_unknown |= running.len() > 1;
        self.keys_so_far.append(&mut report.keys);
        let actors = match kind {
            StepKind::Test => running.iter().map(|(_, name)| Actor::Test((*name).to_owned())).collect(),
            StepKind::BeforeTests => vec![Actor::BeforeTests(scope.into())],
            StepKind::AfterTests => vec![Actor::AfterTests(scope.into())],
            StepKind::SharedSetup => vec![Actor::SharedSetup],
        };
        let keys =
            if matches!(kind, StepKind::SharedSetup) { Vec::new() } else { std::mem::take(&mut self.keys_so_far) };
        let keys = (!self.are_keys_unknown).then(|| Vec::from_iter(BTreeSet::from_iter(keys)));
        for actor in actors {
            self.add(Step { actor, writes: report.writes.clone(), uses: report.uses.clone(), keys: keys.clone() });
        }
        if matches!(kind, StepKind::Test | StepKind::AfterTests) && self.has_readers {
            self.compare(reads.module())?;
        }
        Ok(())
    }

    pub fn take(&mut self) -> Note {
        self.log.shared_instances.sort();
        self.log.shared_instances.dedup();
        Note::Steps(std::mem::take(&mut self.log))
    }

    /// What is new since the last call. A set-up that changed nothing waits for the next.
    pub fn take_later(&mut self) -> Option<Note> {
        let (Steps { steps, unwatched, shared_instances }, [position, known, shared]) = (&self.log, self.taken);
        steps[position..].iter().find(|it| matches!(it.actor, Actor::Test(_)) || !it.writes.is_empty())?;
        self.taken = [steps.len(), unwatched.len(), shared_instances.len()];
        let (steps, unwatched) = (steps[position..].to_vec(), unwatched[known..].to_vec());
        Some(Note::LaterSteps(
            position,
            Steps { steps, unwatched, shared_instances: shared_instances[shared..].to_vec() },
        ))
    }

    fn add(&mut self, mut step: Step) {
        // A statement that another test has sent too still changes the database again.
        if let Actor::Test(name) = &step.actor {
            let statements = step.writes.iter_mut().filter(|it| it.0 == Shared::Database).flat_map(|it| &mut it.1);
            statements.for_each(|statement| statement.place ^= xxh3_64(name.as_bytes()));
        }
        self.history.add(self.log.steps.len(), &step);
        self.log.steps.push(step);
    }

    /// The one that had this JVM's role when the test was last recorded.
    fn earlier_jvm(&self, test: &str) -> Result<Option<u64>> {
        let Ok(header) = self.store.header(test) else { return Ok(None) };
        let Some(roots) = &self.roots_of_helper else { return Ok(Some(header.jvm)) };
        if let Some(&known) = header.helpers.iter().find(|&jvm| self.earlier.contains_key(jvm)) {
            return Ok(Some(known));
        }
        let records = self.store.jvm_records(&header.helpers.iter().copied().collect())?;
        let is_alike =
            |note: &Note| matches!(note, Note::Surroundings(_, it) if it.roots.iter().map(|root| &root.path).eq(roots));
        Ok(header
            .helpers
            .into_iter()
            .find(|jvm| records[jvm].notes().any(is_alike) && !records[jvm].steps().steps.is_empty()))
    }

    /// A set-up waits for the first test that it serves, whose recording tells which earlier JVM to compare with.
    fn compare(&mut self, module: Option<String>) -> Result<()> {
        if let Some(Step { actor: Actor::Test(name), .. }) = self.log.steps.last() {
            let name = name.clone();
            let jvm = self.earlier_jvm(&name)?;
            self.last_test = (name, jvm.or(self.last_test.1));
        }
        let (test, jvm) = &self.last_test;
        let steps = &self.log.steps[std::mem::replace(&mut self.compared, self.log.steps.len())..];
        if *jvm == Some(self.jvm) {
            return Ok(());
        }
        let jvm = jvm.unwrap_or_default();
        if !self.earlier.contains_key(&jvm) {
            let steps = self.store.jvm_records(&[jvm].into_iter().collect())?[&jvm].steps().steps;
            self.earlier.insert(jvm, EarlierSteps::new(steps));
        }
        for step in steps {
            let found = self.earlier[&jvm].differences(step, test, &self.history);
            let targets: Vec<_> = found.into_iter().filter(|it| self.diverged.insert(it.clone())).collect();
            if !targets.is_empty() {
                let (at, actor) = (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), step.actor.clone());
                self.store.save_divergence(&Divergence {
                    jvm: self.jvm,
                    module: module.clone(),
                    at,
                    actor,
                    targets,
                })?;
            }
        }
        Ok(())
    }
}
