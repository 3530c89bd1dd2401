//! From profiles to signatures, in one numbering for the whole suite.

use super::decisions::{self, ClassDecisions};
use super::{Arm, Signature, Signatures};
use anyhow::Result;
use az::StrictAs;
use difa_features::{Source, is_blank};
use difa_model::{Checksum, ClassInfo, Place, Profile, ProfileType, ProfileTypes};
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

/// Profiles are read in parallel this many at a time, and then numbered in order.
const BATCH_TESTS: usize = 32;

impl Signatures {
    /// Reads those of `types` that signatures use: `bb`, `bbe`, `dup`, and `imported` in place of `bb`.
    pub fn load(
        source: &dyn Source,
        types: ProfileTypes,
        class: impl Fn(Checksum) -> Result<ClassInfo>,
    ) -> Result<Self> {
        let types = types.intersection(super::Weights([1.0; 4]).types().union(ProfileType::Imported.into()));
        let (mut numbering, mut tests, total) = (Numbering::default(), Vec::new(), source.test_count());
        for start in (0..total).step_by(BATCH_TESTS) {
            let batch = (start..total.min(start + BATCH_TESTS)).into_par_iter();
            for profile in batch.map(|test| source.profile(test, types)).collect::<Result<Vec<_>>>()? {
                tests.push(Signature { is_blank: is_blank(&profile, types), ..numbering.signature(&profile, &class)? });
            }
            source.progress("Reading signatures", tests.len() as u64, total as u64);
        }
        let mut arms: Vec<_> = numbering.arms.into_iter().map(|((.., arm), id)| (id, arm)).collect();
        arms.sort_unstable_by_key(|&(id, _)| id);
        Ok(Self { tests, arms: arms.into_iter().map(|(_, arm)| arm).collect() })
    }
}

#[derive(Default)]
struct Numbering {
    /// Methods, and imported features.
    names: FxHashMap<String, u32>,
    blocks: FxHashMap<(u32, u16), u32>,
    pairs: FxHashMap<[(u32, Place); 2], u32>,
    /// By method, block and target.
    arms: FxHashMap<(u32, u16, u16, Arm), u32>,
    classes: FxHashMap<Checksum, ClassDecisions>,
}

impl Numbering {
    fn signature(&mut self, profile: &Profile, class: &impl Fn(Checksum) -> Result<ClassInfo>) -> Result<Signature> {
        let names = &profile.names;
        // Test code has no number, which leaves out every feature that names it.
        let methods: Vec<_> = difa_model::numbers(&names.methods)
            .map(|method| (!names.class_of(method).is_test_code).then(|| number(&mut self.names, names.method(method))))
            .collect();
        let block = |block: u32| {
            let block = names.blocks[block as usize];
            Some((methods[block.method as usize]?, block.offset))
        };
        let statement = |statement: u32| {
            let statement = names.statements[statement as usize];
            Some((methods[statement.method as usize]?, statement.place))
        };
        let imported =
            profile.named(ProfileType::Imported).iter().map(|(name, _)| (number(&mut self.names, name.to_owned()), 0));
        let blocks = profile.singles(ProfileType::Bb).iter().filter_map(|row| block(row.to)).chain(imported);
        let pairs =
            profile.pairs(ProfileType::Dup).iter().filter_map(|row| Some([statement(row.from)?, statement(row.to)?]));
        let (blocks, pairs) = (set(&mut self.blocks, blocks), set(&mut self.pairs, pairs));
        let (arms, factors) = self.arms(profile, &methods, class)?.into_iter().unzip();
        Ok(Signature { blocks, pairs, arms, factors, ..Signature::default() })
    }

    fn arms(
        &mut self,
        profile: &Profile,
        methods: &[Option<u32>],
        read_class: &impl Fn(Checksum) -> Result<ClassInfo>,
    ) -> Result<Vec<(u32, [f64; 2])>> {
        let names = &profile.names;
        let mut transfers = vec![FxHashMap::default(); methods.len()];
        for row in profile.pairs(ProfileType::Bbe) {
            let (from, to) = (names.blocks[row.from as usize], names.blocks[row.to as usize]);
            transfers[from.method as usize].insert((from.offset, to.offset), row.count);
        }
        let mut arms = Vec::new();
        for (method, transfers) in transfers.iter().enumerate() {
            let Some(id) = methods[method].filter(|_| !transfers.is_empty()) else { continue };
            let class = match self.classes.entry(names.class_of(method.strict_as::<u32>()).checksum) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let class = read_class(*new.key())?;
                    new.insert(decisions::of_class(class))
                }
            };
            for decision in class.get(&names.methods[method].signature).into_iter().flatten() {
                let taken =
                    |target: &u16| transfers.get(&(decision.offset, *target)).map_or(0.0, |&count| count as f64);
                let runs: f64 = decision.targets.iter().map(taken).sum();
                let targets = if decision.targets.len() == 2 { &decision.targets[..1] } else { &decision.targets };
                let arm = Arm { siblings: targets.len().strict_as::<u16>(), is_in_loop: decision.is_in_loop };
                for target in targets.iter().filter(|_| runs > 0.0) {
                    let lead = taken(target) - (runs - taken(target));
                    arms.push((number(&mut self.arms, (id, decision.offset, *target, arm)), [lead / runs, lead / 2.0]));
                }
            }
        }
        arms.sort_unstable_by_key(|&(id, _)| id);
        Ok(arms)
    }
}

fn number<K: Hash + Eq>(numbers: &mut FxHashMap<K, u32>, key: K) -> u32 {
    let next = numbers.len().strict_as::<u32>();
    *numbers.entry(key).or_insert(next)
}

/// It ends at its last member, so that equal sets are equal values.
fn set<K: Hash + Eq>(numbers: &mut FxHashMap<K, u32>, keys: impl Iterator<Item = K>) -> FixedBitSet {
    let members: Vec<_> = keys.map(|key| number(numbers, key) as usize).collect();
    let mut set = FixedBitSet::with_capacity(members.iter().max().map_or(0, |last| last + 1));
    set.extend(members);
    set
}
