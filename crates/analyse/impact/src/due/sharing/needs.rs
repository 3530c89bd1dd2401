//! What tests need of others, by the store alone.

use super::{Layer, Sharing};
use crate::world::build::Build;
use crate::world::launched::helpers_of;
use crate::world::recorded::{Jvm, stored_class};
use anyhow::Result;
use difa_model::TestHeader;
use difa_store::Store;
use std::collections::{BTreeMap, BTreeSet};

/// Tests are positions in the list that was given.
#[derive(Clone, Debug, PartialEq)]
pub struct NeededWrite {
    pub reader: usize,
    /// Such as `a.B.field` or `the database`.
    pub shared: String,
    pub writers: Vec<usize>,
}

/// What the `failed` tests read and leave to others to write. The fewer writers, the earlier.
pub fn needed_writes(store: &Store, tests: &[&TestHeader], failed: &[usize]) -> Result<Vec<NeededWrite>> {
    let is_beside = |&test: &usize| failed.iter().any(|&it| tests[it].identity.module == tests[test].identity.module);
    let sharing = as_recorded(store, tests, (0..tests.len()).filter(is_beside))?;
    let mut needed = Vec::new();
    for &reader in failed {
        let mut writers = BTreeMap::<_, Vec<_>>::new();
        sharing.needs(reader, false).iter().for_each(|it| writers.entry(it.target).or_default().extend(&it.tests));
        let name = |target: usize| sharing.targets.all[target].to_string();
        needed.extend(writers.into_iter().map(|(target, writers)| NeededWrite {
            reader,
            shared: name(target),
            writers,
        }));
    }
    needed.sort_by_key(|it| (it.reader, it.writers.len()));
    Ok(needed)
}

/// By test: the writers that must run if it does, and the steps of its scenario.
pub fn needs_of_all(store: &Store, tests: &[&TestHeader]) -> Result<Vec<Vec<usize>>> {
    let sharing = as_recorded(store, tests, 0..tests.len())?;
    let needs = |test: usize| {
        let writers = sharing.needs(test, tests[test].outcome.is_failure()).into_iter().map(|write| write.tests[0]);
        Vec::from_iter(BTreeSet::from_iter(writers.chain(sharing.scenario_of(test).iter().copied())))
    };
    Ok((0..tests.len()).map(needs).collect())
}

fn as_recorded(store: &Store, tests: &[&TestHeader], wanted: impl Iterator<Item = usize>) -> Result<Sharing> {
    let mut jvms = Jvm::read_all(store, tests, wanted)?;
    for helper in helpers_of(store, tests, &jvms)?.into_iter().filter(|jvm| !jvm.steps.steps.is_empty()) {
        jvms.push(helper.with_methods(store, tests, true)?);
    }
    let mut build = Build::default();
    for checksum in jvms.iter().flat_map(|jvm| jvm.ran.keys()).collect::<BTreeSet<_>>() {
        build.add(stored_class(store, *checksum)?);
    }
    let class = |it| build.with_checksum(it).expect("it was added");
    Sharing::read(store, tests, &[Layer { jvms: &jvms, build: &build, class: &class }])
}
