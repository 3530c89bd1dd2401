//! Who changed what in one recorded JVM.

use super::reading::{Target, Targets};
use crate::world::recorded::Jvm;
use difa_model::{Actor, Change, Checksum, Shared};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub struct Write {
    pub target: Target,
    pub jvm: usize,
    /// Of its step.
    pub position: usize,
    pub actor: Actor,
    /// The test, or all those whose set-up it was.
    pub tests: Vec<usize>,
    /// `None` unless it changed only entries under these keys.
    pub keys: Option<Vec<u16>>,
    /// It only put something where nothing was, as into a cache.
    pub is_filling: bool,
}

/// `tests_of` gives the known tests of a test's name or of a scope. A class's set-up and tear-down count together, so
/// what the one does and the other undoes is no write.
pub fn writes_in(
    number: usize,
    jvm: &Jvm,
    tests_of: &FxHashMap<&str, Vec<usize>>,
    targets: &mut Targets,
) -> Vec<Write> {
    let steps = &jvm.steps.steps;
    let mut sums = FxHashMap::<(Actor, &Shared), (usize, BTreeMap<Checksum, Change>)>::default();
    let mut served = FxHashMap::default();
    for (position, step) in steps.iter().enumerate() {
        let actor = match &step.actor {
            Actor::AfterTests(scope) => Actor::BeforeTests(scope.clone()),
            other => other.clone(),
        };
        if actor == Actor::SharedSetup {
            let next = steps[position..]
                .iter()
                .find_map(|it| if let Actor::Test(name) = &it.actor { Some(name) } else { None });
            served.insert(position, next);
        }
        for (target, changes) in &step.writes {
            let (_, places) = sums.entry((actor.clone(), target)).or_insert((position, BTreeMap::new()));
            changes.iter().for_each(|change| places.entry(change.place).or_insert(*change).after = change.after);
        }
    }
    let mut writes = Vec::new();
    for ((actor, shared), (position, mut places)) in sums {
        places.retain(|_, change| change.before != change.after);
        let name = match &actor {
            Actor::Test(name) | Actor::BeforeTests(name) | Actor::AfterTests(name) => Some(name),
            Actor::SharedSetup => served[&position],
        };
        if let Some(tests) = name.and_then(|name| tests_of.get(name.as_str())).filter(|_| !places.is_empty()) {
            let (keys, is_filling) =
                (places.values().map(|it| it.key).collect(), places.values().all(|it| it.before == 0));
            writes.push(Write {
                target: targets.add(shared),
                jvm: number,
                position,
                actor,
                tests: tests.clone(),
                keys,
                is_filling,
            });
        }
    }
    writes.sort_by_key(|write| (write.position, write.target));
    writes
}
