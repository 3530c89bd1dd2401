//! Which tests run each line of the present classes. The gate keeps recordings of earlier builds, so those count too.

use super::line_map::LineMap;
use anyhow::Result;
use difa_model::{Checksum, ClassInfo, Input, MethodInfo, Note, ProfileType};
use difa_sources::CompiledClass;
use difa_store::{Store, StoredTest};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// By line, for all that have code.
pub type Lines = BTreeMap<u16, Runners>;

#[derive(Default)]
pub struct Runners {
    /// Positions among the tests.
    pub tests: BTreeSet<usize>,
    /// Its method ran in set-up or without probes, where lines are not counted.
    pub may_run_unseen: bool,
}

/// Some blocks of a method of one build of a class, or all.
struct Visit {
    class: (String, Checksum),
    signature: String,
    blocks: Option<Vec<u16>>,
    /// `None` for set-up.
    test: Option<usize>,
}

impl Runners {
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && !self.may_run_unseen
    }
}

/// In the order of `classes`.
pub fn runners(store: &Store, tests: &[StoredTest], classes: &[&CompiledClass]) -> Result<Vec<Lines>> {
    let mut by_name = FxHashMap::<&str, Vec<usize>>::default();
    classes.iter().enumerate().for_each(|(at, class)| by_name.entry(&class.info.name).or_default().push(at));
    let mut all: Vec<Lines> = classes
        .iter()
        .map(|it| it.info.methods.iter().flat_map(lines_of).map(|line| (line, Runners::default())).collect())
        .collect();
    let mut builds = FxHashMap::<_, (ClassInfo, LineMap)>::default();
    for Visit { class: (name, build), signature, blocks, test } in
        visits(store, tests, &|name| by_name.contains_key(name))?
    {
        for &at in &by_name[name.as_str()] {
            let present = classes[at];
            if let std::collections::hash_map::Entry::Vacant(entry) = builds.entry((build, at)) {
                let old = store.class_file(build)?.filter(|_| build != present.info.checksum);
                let map = old.map(|old| LineMap::between(Some(&old), &present.bytes)).transpose()?;
                entry.insert((store.class(build)?, map.unwrap_or_default()));
            }
            let (old, map) = &builds[&(build, at)];
            let Some(method) = old.method(&signature) else { continue };
            let same = present.info.method(&signature).filter(|it| it.checksum == method.checksum);
            let ran = method
                .blocks
                .iter()
                .enumerate()
                .filter(|it| blocks.as_ref().is_none_or(|all| all.contains(&it.1.offset)));
            let lines = ran.flat_map(|(index, block)| match same.and_then(|it| it.blocks.get(index)) {
                Some(now) => now.lines.clone(),
                None => {
                    block.lines.iter().filter_map(|&line| map.moved.get(&(signature.clone(), line)).copied()).collect()
                }
            });
            for line in lines {
                let runners = all[at].entry(line).or_default();
                runners.tests.extend(test);
                runners.may_run_unseen |= test.is_none();
            }
        }
    }
    let untraced = untraced(store, tests)?;
    for (CompiledClass { info, .. }, lines) in classes.iter().zip(&mut all) {
        let is_untraced = |it: &&MethodInfo| {
            untraced.contains(&info.name) || untraced.contains(&format!("{}.{}", info.name, it.signature))
        };
        info.methods
            .iter()
            .filter(is_untraced)
            .flat_map(lines_of)
            .for_each(|line| lines.entry(line).or_default().may_run_unseen = true);
    }
    Ok(all)
}

fn lines_of(method: &MethodInfo) -> impl Iterator<Item = u16> {
    method.blocks.iter().flat_map(|block| &block.lines).copied()
}

fn visits(store: &Store, tests: &[StoredTest], is_wanted: &(dyn Fn(&str) -> bool + Sync)) -> Result<Vec<Visit>> {
    let of_test = |(test, StoredTest { header, .. }): (usize, &StoredTest)| {
        let profile = store.listed_profile(header, header.types.intersection(ProfileType::Bb.into()))?;
        let mut blocks = vec![Vec::new(); profile.names.methods.len()];
        for block in profile.singles(ProfileType::Bb).iter().map(|row| profile.names.blocks[row.to as usize]) {
            blocks[block.method as usize].push(block.offset);
        }
        let has_blocks = header.types.contains(ProfileType::Bb) && header.incomplete.is_none();
        let visits = profile.names.methods.iter().zip(blocks).filter_map(|(method, blocks)| {
            let class = Some(&profile.names.classes[method.class as usize]).filter(|class| is_wanted(&class.name))?;
            let (class, signature) = ((class.name.clone(), class.checksum), method.signature.clone());
            Some(Visit { class, signature, blocks: has_blocks.then_some(blocks), test: Some(test) })
        });
        Ok(Vec::from_iter(visits))
    };
    let of_tests = tests.par_iter().enumerate().map(of_test).collect::<Result<Vec<_>>>()?;
    let jvms: FxHashSet<_> = tests.iter().map(|test| test.header.jvm).collect();
    let setups = store.setup()?.into_iter().filter(|setup| jvms.contains(&setup.jvm)).flat_map(|setup| setup.methods);
    let of_setups = setups.filter(|it| is_wanted(&it.0));
    let of_setups =
        of_setups.map(|(name, build, signature)| Visit { class: (name, build), signature, blocks: None, test: None });
    Ok(of_tests.into_iter().flatten().chain(of_setups).collect())
}

/// The names of the classes and methods that had no probes.
fn untraced(store: &Store, tests: &[StoredTest]) -> Result<FxHashSet<String>> {
    let mut names: FxHashSet<_> =
        tests.iter().flat_map(|test| &test.header.untraced).map(|it| it.name.clone()).collect();
    let records = store.jvm_records(&tests.iter().flat_map(|test| test.header.jvms()).collect())?;
    for note in records.values().flat_map(|record| record.notes()) {
        let Note::Reads(reads) = note else { continue };
        for read in reads {
            if let Input::Class(class) = &read.input {
                names.insert(class.clone());
            }
        }
    }
    Ok(names)
}
