//! The tests whose writes to static fields another test may need.

use super::state::State;
use crate::world::body::Member;
use crate::world::build::Build;
use crate::world::recorded::stored_class;
use crate::world::run::Run;
use anyhow::Result;
use difa_classfile::opcode::GETSTATIC;
use difa_model::{Outcome, TestHeader};
use difa_store::Store;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

/// Tests are positions in the list that was given.
#[derive(Clone, Debug, PartialEq)]
pub struct NeededWrite {
    pub reader: usize,
    /// As `a.B.field`.
    pub field: String,
    /// The tests that pass and that write it, quickest first. Any of them may do.
    pub writers: Vec<usize>,
}

/// The static fields that the `failed` tests read and leave to others to write. The fewer writers, the earlier.
pub fn needed_writes(store: &Store, tests: &[&TestHeader], failed: &[usize]) -> Result<Vec<NeededWrite>> {
    if failed.is_empty() {
        return Ok(Vec::new());
    }
    let (mut classes, mut methods) = (FxHashSet::default(), BTreeSet::new());
    for batch in tests.chunks(256) {
        let read = |header: &&TestHeader| Ok(store.listed_profile(header, difa_model::ProfileTypes::NONE)?.names);
        for names in batch.par_iter().map(read).collect::<Result<Vec<_>>>()? {
            classes.extend(names.classes.iter().map(|class| class.checksum));
            let owner = |class: u32| names.classes[class as usize].name.clone();
            methods.extend(
                names.methods.iter().map(|it| Member { owner: owner(it.class), signature: it.signature.clone() }),
            );
        }
    }
    let mut build = Build::default();
    for checksum in classes.into_iter().collect::<BTreeSet<_>>() {
        build.add(stored_class(store, checksum)?);
    }
    let state = State::new(&build, &methods);
    let writes = |test: usize| {
        let (run, mut fields) = (Run::read(store, tests[test])?, BTreeMap::new());
        for (class, signature, counts) in run.each_method() {
            let method = Member { owner: class.name.clone(), signature: signature.to_owned() };
            let written = state.writes_of(&method).filter(|(block, _)| counts.may_have_run(*block));
            written.for_each(|(_, field)| *fields.entry(field.clone()).or_default() |= !class.is_test_code);
        }
        Ok(fields)
    };
    let writes: Vec<BTreeMap<Member, bool>> = (0..tests.len()).into_par_iter().map(writes).collect::<Result<_>>()?;
    let mut needed = Vec::new();
    for &reader in failed {
        let (run, mut fields) = (Run::read(store, tests[reader])?, BTreeSet::new());
        for (class, signature, counts) in run.each_method() {
            let ops = build
                .with_checksum(class.checksum)
                .and_then(|it| it.body(signature))
                .into_iter()
                .flat_map(|it| &it.ops);
            let read = ops.filter(|op| counts.may_have_run(op.block)).filter_map(|op| op.field(GETSTATIC));
            fields.extend(read.map(|field| build.declared(field)));
        }
        // What the program wrote during the test itself is a cache, or scratch space.
        for field in fields.into_iter().filter(|field| writes[reader].get(field) != Some(&true)) {
            let is_writer = |&test: &usize| {
                test != reader && tests[test].outcome == Outcome::Pass && writes[test].contains_key(&field)
            };
            let mut writers: Vec<_> = (0..tests.len()).filter(is_writer).collect();
            writers.sort_by_key(|&test| tests[test].duration);
            if !writers.is_empty() {
                needed.push(NeededWrite { reader, field: format!("{}.{}", field.owner, field.signature), writers });
            }
        }
    }
    needed.sort_by_key(|it| (it.reader, it.writers.len()));
    Ok(needed)
}
