//! The JVMs that are judged by the files that they were started with: helpers, and those of items.

use super::present::Present;
use super::recorded::{Jvm, is_in_scope};
use anyhow::Result;
use difa_model::{Access, Actor, Input, Read, Reader, Shared, TestHeader};
use difa_store::Store;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The JVMs that had the same folders and jars, and those as they are now.
pub struct Launches {
    pub present: Present,
    pub jvms: Vec<Jvm>,
}

/// Of the tests of `own`, each with those that it served. They lack what ran.
pub fn helpers_of(store: &Store, headers: &[&TestHeader], own: &[Jvm]) -> Result<Vec<Jvm>> {
    let tests = own.iter().flat_map(|jvm| &jvm.tests);
    let attached = tests.flat_map(|&test| headers[test].helpers.iter().map(move |&helper| (helper, test)));
    let mut pending: BTreeSet<_> = attached.chain(own.iter().flat_map(|jvm| started_by(jvm, headers))).collect();
    let (mut helpers, mut served, mut known) = (BTreeMap::<u64, Jvm>::new(), BTreeSet::new(), FxHashMap::default());
    while !pending.is_empty() {
        let new = pending.iter().map(|it| it.0).filter(|helper| !helpers.contains_key(helper));
        for (id, record) in store.jvm_records(&new.collect())? {
            helpers.insert(id, Jvm { id, is_helper: true, ..Jvm::default() }.with_record(&record, None, &mut known));
        }
        pending.iter().for_each(|(helper, test)| helpers.get_mut(helper).expect("it was read").tests.push(*test));
        served.append(&mut pending);
        pending = helpers.values().flat_map(|jvm| started_by(jvm, headers)).filter(|it| !served.contains(it)).collect();
    }
    Ok(helpers.into_values().collect())
}

/// A file that a server wrote as it started, such as one with its port, is no input: that start counts in its place.
pub fn drop_helpers_output(jvm: &mut Jvm, helpers: &[Jvm]) {
    let serves_all = |helper: &&Jvm| {
        let served: FxHashSet<_> = helper.tests.iter().collect();
        jvm.tests.iter().all(|test| served.contains(test))
    };
    let servers = helpers.iter().filter(|helper| !helper.steps.steps.is_empty()).filter(serves_all);
    let starts = servers.map(|it| &it.steps.steps[0]).filter(|it| it.actor == Actor::BeforeTests(String::new()));
    let written: FxHashSet<_> = starts.flat_map(|step| &step.writes).map(|write| &write.0).collect();
    jvm.reads.retain(|read| match &read.input {
        Input::File(Access::Opened | Access::LookedFor, name) if !written.is_empty() => {
            !written.contains(&Shared::Input(Input::File(Access::Opened, name.clone())))
        }
        _ => true,
    });
}

/// Each helper with a test that it served. A set-up that no test lies in, or an initialiser, may serve any.
fn started_by(jvm: &Jvm, headers: &[&TestHeader]) -> Vec<(u64, usize)> {
    let mut served = Vec::new();
    for (reader, helper) in &jvm.started {
        let scope = match reader {
            Reader::Test(name) => Some(name),
            Reader::Setup(scope) => Some(scope).filter(|scope| headers.iter().any(|it| is_in_scope(it, scope))),
            Reader::Initializer(_) | Reader::Library(..) => None,
        };
        let tests = jvm.tests.iter().filter(|&&test| scope.is_none_or(|scope| is_in_scope(headers[test], scope)));
        served.extend(tests.map(|&test| (*helper, test)));
    }
    served
}

/// `jvms` lack what ran. `context` tells where the project is.
pub fn by_files(store: &Store, headers: &[&TestHeader], jvms: Vec<Jvm>, context: &Present) -> Result<Vec<Launches>> {
    let mut groups = BTreeMap::<Vec<String>, Vec<Jvm>>::new();
    for jvm in united(jvms, headers) {
        let roots = jvm.surroundings.iter().flat_map(|it| &it.roots).map(|root| root.path.clone());
        groups.entry(roots.collect()).or_default().push(jvm);
    }
    let read = |(roots, jvms): (Vec<String>, Vec<Jvm>)| {
        let present = context.of_launches(&roots)?;
        let complete = |jvm: Jvm| {
            let is_intact = jvm.classes().all(|class| present.build.with_checksum(class).is_some());
            let wants_signatures = !is_intact || jvm.sources.is_empty();
            Ok(jvm.with_methods(store, headers, wants_signatures)?.checked_against(store, &present.build))
        };
        Ok(Launches { jvms: jvms.into_par_iter().map(complete).collect::<Result<_>>()?, present })
    };
    groups.into_par_iter().map(read).collect()
}

/// Thousands of JVMs that each ran one test from the same files are judged as one, in which tests share nothing.
fn united(jvms: Vec<Jvm>, headers: &[&TestHeader]) -> Vec<Jvm> {
    let (mut wholes, mut others) = (BTreeMap::new(), Vec::new());
    for jvm in jvms {
        let is_whole_process = jvm.flaw.is_none()
            && jvm.setups.is_empty()
            && jvm.steps.steps.is_empty()
            && (jvm.is_helper || jvm.tests.len() == 1);
        let Some(shared) = jvm.shared.filter(|_| is_whole_process) else {
            others.push(jvm);
            continue;
        };
        let Jvm { id, salt, is_helper, .. } = jvm;
        let first = || Jvm {
            id,
            salt,
            is_helper,
            shared: jvm.shared,
            surroundings: jvm.surroundings.clone(),
            ..Jvm::default()
        };
        let whole = wholes.entry((shared, is_helper)).or_insert_with(first);
        for &test in &jvm.tests {
            let name = &headers[test].name;
            let is_own = |read: &&Read| !matches!(&read.reader, Reader::Test(other) if other != name);
            let own = |read: &Read| Read::by(Reader::Test(name.clone()), (read.input.clone(), read.state));
            whole.reads.extend(jvm.reads.iter().filter(is_own).map(own));
            let sources = whole.sources.entry(test).or_default();
            whole.tests.extend(sources.is_empty().then_some(test));
            sources.push(id);
        }
        whole.launches.extend(jvm.launches);
    }
    others.into_iter().chain(wholes.into_values()).collect()
}
