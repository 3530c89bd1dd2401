//! What one test ran, as finely as its profile tells.

use crate::differences::edit::ChangePoint;
use crate::world::recorded::Jvm;
use anyhow::Result;
use difa_model::{BlockEnd, MethodInfo, Names, ProfileType, ProfileTypes, TestHeader};
use difa_store::Store;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Run {
    pub names: Names,
    /// By method.
    pub methods: Vec<MethodRun>,
}

/// Counts by the offsets of blocks. `None` where the profile lacks the type.
#[derive(Clone)]
pub struct MethodRun {
    pub blocks: Option<BTreeMap<u16, u64>>,
    pub edges: Option<BTreeMap<(u16, u16), u64>>,
}

impl Run {
    /// What one JVM ran for the test.
    pub fn read(store: &Store, jvm: &Jvm, test: usize, header: &TestHeader) -> Result<Self> {
        let has = |kind| header.types.contains(kind);
        let kinds = [ProfileType::Bb, ProfileType::Bbe].into_iter().filter(|&kind| has(kind));
        let profile =
            jvm.profile(store, test, header, kinds.fold(ProfileTypes::NONE, |all, kind| all.union(kind.into())))?;
        let empty = MethodRun {
            blocks: has(ProfileType::Bb).then(BTreeMap::new),
            edges: has(ProfileType::Bbe).then(BTreeMap::new),
        };
        let mut methods = vec![empty; profile.names.methods.len()];
        let block = |index: u32| profile.names.blocks[index as usize];
        for row in profile.singles(ProfileType::Bb) {
            methods[block(row.to).method as usize]
                .blocks
                .get_or_insert_default()
                .insert(block(row.to).offset, row.count);
        }
        for row in profile.pairs(ProfileType::Bbe) {
            let (from, to) = (block(row.from), block(row.to));
            methods[to.method as usize].edges.get_or_insert_default().insert((from.offset, to.offset), row.count);
        }
        Ok(Self { names: profile.names, methods })
    }

    /// Each method's class, signature and counts.
    pub fn each_method(&self) -> impl Iterator<Item = (&difa_model::ClassRef, &str, &MethodRun)> {
        let methods = self.names.methods.iter().zip(&self.methods);
        methods.map(|(method, run)| (&self.names.classes[method.class as usize], method.signature.as_str(), run))
    }
}

impl MethodRun {
    pub fn may_have_run(&self, block: u16) -> bool {
        block == 0 || self.blocks.as_ref().is_none_or(|blocks| blocks.contains_key(&block))
    }

    pub fn may_have_passed(&self, point: ChangePoint, method: Option<&MethodInfo>) -> bool {
        match (point, &self.blocks, &self.edges) {
            (ChangePoint::Edge(from, to), _, Some(edges)) => edges.contains_key(&(from, to)),
            (ChangePoint::Edge(from, to), ..) => self.may_have_run(from) && self.may_have_run(to),
            (ChangePoint::Failure(block), Some(blocks), Some(edges)) => {
                // Nothing counts how often a block returned.
                let end =
                    method.and_then(|method| method.blocks.iter().find(|it| it.offset == block)).map(|it| &it.end);
                let mut targets = end.map(BlockEnd::targets).unwrap_or_default();
                targets.dedup();
                let left: u64 = targets.into_iter().filter_map(|target| edges.get(&(block, target))).sum();
                blocks.get(&block).is_some_and(|&entered| entered > left)
            }
            (ChangePoint::Block(block) | ChangePoint::Failure(block), ..) => self.may_have_run(block),
        }
    }
}
