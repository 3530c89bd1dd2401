//! The tests that are due, kept up to date while a build runs them.

use super::judge::Verdict;
use super::sharing::{Layer, Reasons, Sharing};
use crate::differences::comparison::Comparison;
use crate::differences::effects::Effects;
use crate::reason::Reason;
use crate::world::body::{Member, name_of};
use anyhow::Result;
use difa_model::{Actor, Shared, TestHeader};
use difa_store::Store;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Tests that it does not know are not its business.
#[derive(Default)]
pub struct Gate {
    sharing: Sharing,
    names: Vec<String>,
    positions: FxHashMap<String, usize>,
    /// Those that run whatever happens.
    firm: Reasons,
    /// Those that run unless their suppliers run first, and leave what they left before.
    waiting: Reasons,
    /// Those that a change reaches, of which the rest may depend on what they leave.
    changed: FxHashSet<usize>,
    /// The divergences that it has taken in, and the tests whose recordings they outdate.
    known: BTreeSet<String>,
    outdated: Reasons,
    /// By the name of a new test: those that it may need.
    needed_by_new: FxHashMap<String, Vec<usize>>,
}

impl Gate {
    /// Also returns all that may come to be due, for a caller that runs no test and so must take them all. Verdicts are
    /// by comparison. Without `may_run_any`, it is known that no test runs unless one is due.
    pub(super) fn new(
        store: &Store,
        headers: &[&TestHeader],
        (comparisons, verdicts): (&[Comparison], &[Vec<Verdict>]),
        (new_tests, removed): (&[TestHeader], &BTreeSet<usize>),
        may_run_any: bool,
    ) -> Result<(Self, Reasons)> {
        let has_divergences = !store.new_divergences(&mut BTreeSet::new())?.is_empty();
        if !may_run_any && !has_divergences && removed.is_empty() && verdicts.iter().all(Vec::is_empty) {
            return Ok(Default::default());
        }
        let classes: Vec<_> = comparisons.iter().map(|comparison| |it| comparison.old.get(it)).collect();
        let layers =
            comparisons.iter().zip(&classes).map(|(it, class)| Layer { jvms: it.jvms, build: it.build, class });
        let sharing = Sharing::read(store, headers, &Vec::from_iter(layers))?;
        let names: Vec<_> = headers.iter().map(|header| header.name.clone()).collect();
        let judged = comparisons.iter().flat_map(|it| it.jvms).flat_map(|jvm| &jvm.tests);
        let positions = judged.map(|&test| (names[test].clone(), test)).collect();
        let mut gate = Self { sharing, names, positions, ..Self::default() };
        let (in_code, others): (Vec<_>, Vec<_>) = verdicts.iter().flatten().partition(|it| !it.reached.is_empty());
        add_all(&mut gate.firm, in_code.into_iter().chain(others).map(|it| (it.test, it.reason.clone())));
        gate.firm.extend(removed.iter().map(|&it| (it, Reason::plain(format!("{} is gone", headers[it].name)))));
        gate.take_divergences(store)?;
        let layers = comparisons.iter().zip(verdicts);
        let mut foreseen: Reasons = layers.flat_map(|(it, verdicts)| gate.follow_new_code(it, verdicts)).collect();
        gate.add_readers_of_unwatched();
        gate.waiting = gate.sharing.readers_after(&gate.firm);
        gate.changed = gate.firm.keys().chain(gate.waiting.keys()).copied().collect();

        gate.add_for_unrecorded(&comparisons[0], new_tests);
        for &gone in removed {
            let reason = gate.firm[&gone].after("is a step of a scenario, and");
            add_all(&mut gate.firm, gate.sharing.scenario_of(gone).iter().map(|&step| (step, reason.clone())));
        }
        let running = gate.firm.keys().copied().filter(|it| !removed.contains(it)).collect();
        gate.sharing.add_companions(&mut gate.firm, running);

        foreseen.extend(gate.waiting.clone());
        foreseen.retain(|test, _| !gate.firm.contains_key(test));
        let pending = foreseen.keys().copied().collect();
        foreseen.extend(gate.firm.clone());
        gate.sharing.add_companions(&mut foreseen, pending);
        foreseen.retain(|test, _| !removed.contains(test));
        Ok((gate, foreseen))
    }

    /// What makes the test due, as things stand. `is_over` tells the tests that its JVM has run or skipped.
    pub fn cause(&self, test: &str, is_over: &dyn Fn(&str) -> bool) -> Option<&str> {
        let test = *self.positions.get(test)?;
        let still_waits = |test: &usize| {
            let mut suppliers = self.sharing.suppliers(*test).filter(|it| self.changed.contains(it));
            self.waiting.get(test).filter(|_| suppliers.any(|it| !is_over(&self.names[it])))
        };
        let waiting = || [test].iter().chain(self.sharing.scenario_of(test)).find_map(still_waits);
        self.firm.get(&test).or_else(waiting).map(|reason| reason.cause.as_str())
    }

    /// Takes in what running tests have left otherwise than before, and returns all the due tests if that adds any.
    pub fn refresh(&mut self, store: &Store) -> Result<Vec<&str>> {
        let added = self.take_divergences(store)?;
        if added.is_empty() {
            return Ok(Vec::new());
        }
        self.sharing.add_companions(&mut self.firm, added);
        Ok(self.firm.keys().map(|&test| self.names[test].as_str()).collect())
    }

    /// The tests that read something which another has left otherwise since, each with the reason.
    pub fn outdated(&self) -> impl Iterator<Item = (&str, &str)> {
        self.outdated.iter().map(|(&test, reason)| (self.names[test].as_str(), reason.text.as_str()))
    }

    pub fn knows(&self, test: &str) -> bool {
        self.positions.contains_key(test)
    }

    /// The tests that must run if this one does, in the order of their names.
    pub fn companions(&self, test: &str) -> Vec<&str> {
        let Some(&test) = self.positions.get(test) else { return Vec::new() };
        let mut all = Reasons::from([(test, Reason::plain(""))]);
        self.sharing.add_companions(&mut all, vec![test]);
        all.into_keys().filter(|&other| other != test).map(|other| self.names[other].as_str()).collect()
    }

    /// The known ones among `tests`, and all that must run if `tests` do.
    pub fn with_companions<'a>(&self, tests: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &str> {
        let known =
            |test| self.positions.get(test).into_iter().chain(self.needed_by_new.get(test).into_iter().flatten());
        let mut all: Reasons = tests.flat_map(known).map(|&test| (test, Reason::plain(""))).collect();
        let pending = all.keys().copied().collect();
        self.sharing.add_companions(&mut all, pending);
        all.into_keys().map(|test| self.names[test].as_str())
    }

    pub fn needs_others(&self, test: &str) -> bool {
        self.positions.get(test).is_some_and(|&test| self.writers_for(test).next().is_some())
    }

    pub(super) fn writers_for(&self, test: usize) -> impl Iterator<Item = usize> {
        self.sharing.needs(test, false).into_iter().map(|write| write.tests[0])
    }

    /// Returns the tests that were not due before.
    fn take_divergences(&mut self, store: &Store) -> Result<Vec<usize>> {
        let mut added = Vec::new();
        for divergence in store.new_divergences(&mut self.known)? {
            let outdated = self.sharing.outdated_by(divergence.as_ref());
            added.extend(outdated.keys().filter(|test| !self.firm.contains_key(test)));
            add_all(&mut self.firm, outdated.clone());
            add_all(&mut self.outdated, outdated);
        }
        Ok(added)
    }

    /// Returns the readers of what changed code may write for the first time. The agent will see whether it does.
    fn follow_new_code(&mut self, comparison: &Comparison, verdicts: &[Verdict]) -> Reasons {
        let (mut effects, mut presumed) = (FxHashMap::default(), Reasons::new());
        for (verdict, method) in verdicts.iter().flat_map(|it| it.reached.iter().map(move |method| (it, method))) {
            let found = effects.entry(method).or_insert_with(|| Effects::of_edit(comparison, method.0, &method.1));
            self.sharing.add_reads(verdict.test, found.read.iter().cloned());
            let fields = found.written.iter().map(|it| Shared::Field(it.owner.clone(), it.signature.clone()));
            for shared in
                fields.chain(found.watched.iter().map(|setter| Shared::Default(format!("default of {setter}"))))
            {
                self.sharing.add_presumed_readers(&mut presumed, verdict.test, &shared, &verdict.reason.cause);
            }
        }
        presumed
    }

    fn add_readers_of_unwatched(&mut self) {
        let mut readers = Reasons::new();
        for (&test, reason) in &self.firm {
            for shared in self.sharing.unwatched_of(test) {
                self.sharing.add_presumed_readers(&mut readers, test, shared, &reason.cause);
            }
        }
        add_all(&mut self.firm, readers);
    }

    /// For the tests that will run without a recording: new ones, and those that ran and were not kept.
    fn add_for_unrecorded(&mut self, comparison: &Comparison, new_tests: &[TestHeader]) {
        let mut added = Reasons::new();
        for (test, (class, method)) in
            new_tests.iter().filter_map(|it| Some((&it.name, it.identity.class_and_method()?)))
        {
            let declared = comparison.build.ancestry(class).into_iter().flat_map(|it| comparison.build.named(it));
            for it in declared.flat_map(|it| &it.info.methods).filter(|it| name_of(&it.signature) == method) {
                let effects = Effects::of_new_method(
                    comparison,
                    &Member { owner: class.into(), signature: it.signature.clone() },
                );
                let needed: Vec<_> = self.sharing.needs_of_new(class, effects.read.into_iter()).collect();
                self.needed_by_new.entry(test.clone()).or_default().extend(needed.iter().map(|it| it.0));
                added.extend(
                    needed
                        .into_iter()
                        .map(|(other, words)| (other, Reason::new("a new test", format!("{words} {test}")))),
                );
                let everyone =
                    effects.unseen.iter().flat_map(|setter| self.positions.values().map(move |&it| (it, setter)));
                added.extend(everyone.map(|(other, setter)| (other, Reason::of_setter(test, setter))));
            }
        }
        for jvm in comparison.jvms {
            let ran = jvm
                .steps
                .steps
                .iter()
                .filter_map(|it| if let Actor::Test(name) = &it.actor { Some(name) } else { None });
            for test in ran.filter(|name| !self.positions.contains_key(*name)) {
                let class = test.split('#').next().and_then(|class| class.rsplit(':').next()).unwrap_or_default();
                let steps = self.sharing.steps_in(class).filter(|step| jvm.tests.contains(step));
                let reason = Reason::new("a step without a profile", format!("is a step of one scenario with {test}"));
                added.extend(steps.map(|step| (step, reason.clone())));
            }
        }
        add_all(&mut self.firm, added);
    }
}

/// A test keeps the reason that it has.
fn add_all(due: &mut Reasons, more: impl IntoIterator<Item = (usize, Reason)>) {
    more.into_iter().for_each(|(test, reason)| _ = due.entry(test).or_insert(reason));
}
