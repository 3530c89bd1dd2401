//! How often each block and edge ran in the whole suite.

use anyhow::Result;
use az::StrictAs;
use difa_features::Source;
use difa_model::{BlockEnd, BlockInfo, Checksum, ClassInfo, MethodInfo, ProfileType, ProfileTypes};
use difa_selection::suite::Suite;
use petgraph::{algo::dominators, graph::DiGraph};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

/// Two builds of a class share the counts of a method that is the same in both.
type MethodKey = (String, String, Checksum);

fn method_key(class: &ClassInfo, method: &MethodInfo) -> MethodKey {
    (class.name.clone(), method.signature.clone(), method.checksum_with_debug_data)
}

/// By offset.
#[derive(Default)]
pub struct MethodCounts {
    pub blocks: FxHashMap<u16, u64>,
    pub edges: FxHashMap<(u16, u16), u64>,
    /// Outside the tests, only the entry of a method is recorded, so a block without a count may have run.
    ran_in_setup: bool,
}

#[derive(Default)]
pub struct SuiteCounts {
    builds: FxHashMap<Checksum, ClassInfo>,
    newest_builds: BTreeMap<String, Checksum>,
    methods: FxHashMap<MethodKey, MethodCounts>,
    test_classes: FxHashSet<String>,
    /// The names of the classes and methods that could not take probes.
    untraced: FxHashSet<String>,
}

impl SuiteCounts {
    pub fn read(suite: &Suite) -> Result<Self> {
        let types = suite.types.intersection(ProfileTypes::from(ProfileType::Bb).union(ProfileType::Bbe.into()));
        let mut oldest_first: Vec<_> = (0..suite.tests.len()).collect();
        oldest_first.sort_by_key(|&test| suite.tests[test].header.recorded_at);
        let mut counts = Self::default();
        for test in suite.each_test("Exporting").map(|at| oldest_first[at]) {
            let profile = suite.profile(test, types)?;
            let names = &profile.names;
            for method in &suite.tests[test].header.untraced {
                if !counts.untraced.contains(&method.name) {
                    counts.untraced.insert(method.name.clone());
                }
            }
            counts
                .test_classes
                .extend(names.classes.iter().filter(|class| class.is_test_code).map(|class| class.name.clone()));
            for class in names.classes.iter().filter(|class| !class.is_test_code) {
                if let Entry::Vacant(entry) = counts.builds.entry(class.checksum) {
                    entry.insert(suite.store.class(class.checksum)?);
                }
                counts.newest_builds.insert(class.name.clone(), class.checksum);
            }
            let mut by_method = vec![(Vec::new(), Vec::new()); names.methods.len()];
            for row in profile.singles(ProfileType::Bb) {
                let block = names.blocks[row.to as usize];
                by_method[block.method as usize].0.push((block.offset, row.count));
            }
            for row in profile.pairs(ProfileType::Bbe) {
                let (from, to) = (names.blocks[row.from as usize], names.blocks[row.to as usize]);
                by_method[from.method as usize].1.push(((from.offset, to.offset), row.count));
            }
            for (method, (blocks, edges)) in names.methods.iter().zip(by_method) {
                let Some(class) = counts.builds.get(&names.classes[method.class as usize].checksum) else { continue };
                let Some(method) = class.method(&method.signature) else { continue };
                let sums = counts.methods.entry(method_key(class, method)).or_default();
                blocks.into_iter().for_each(|(block, count)| *sums.blocks.entry(block).or_default() += count);
                edges.into_iter().for_each(|(edge, count)| *sums.edges.entry(edge).or_default() += count);
            }
        }
        counts.add_setup(suite)?;
        Ok(counts)
    }

    /// The newest build of each class of the main code that is known.
    pub fn classes(&self) -> impl Iterator<Item = &ClassInfo> {
        self.newest_builds.values().map(|checksum| &self.builds[checksum])
    }

    pub fn of(&self, class: &ClassInfo, method: &MethodInfo) -> Option<&MethodCounts> {
        self.methods.get(&method_key(class, method))
    }

    /// Whether a block of the method that has no count may have run all the same.
    pub fn is_partly_unseen(&self, class: &ClassInfo, method: &MethodInfo) -> bool {
        self.of(class, method).is_some_and(|counts| counts.ran_in_setup)
            || self.untraced.contains(&class.name)
            || self.untraced.contains(&format!("{}.{}", class.name, method.signature))
    }

    /// Changes nothing if the tests ran a class of that name.
    pub fn add_class(&mut self, class: ClassInfo) {
        if !self.test_classes.contains(&class.name) && !self.newest_builds.contains_key(&class.name) {
            self.newest_builds.insert(class.name.clone(), class.checksum);
            self.builds.insert(class.checksum, class);
        }
    }

    /// Static initialisers and set-up count once for each JVM.
    fn add_setup(&mut self, suite: &Suite) -> Result<()> {
        let jvms: FxHashSet<_> = suite.tests.iter().map(|test| test.header.jvm).collect();
        let mut runs = BTreeMap::<_, FxHashSet<_>>::new();
        for setup in suite.store.setup()?.into_iter().filter(|setup| jvms.contains(&setup.jvm)) {
            for (_, build, signature) in setup.methods {
                runs.entry(build).or_default().insert((signature, setup.jvm));
            }
        }
        for (build, runs) in runs {
            let class = suite.store.class(build)?;
            for method in runs.iter().filter_map(|(signature, _)| class.method(signature)) {
                let sums = self.methods.entry(method_key(&class, method)).or_default();
                sums.ran_in_setup = true;
                unavoidable_blocks(&method.blocks)
                    .into_iter()
                    .for_each(|block| *sums.blocks.entry(block).or_default() += 1);
            }
            // Set-up does not say which of its classes are test code.
            if self.test_classes.is_empty() {
                self.add_class(class);
            }
        }
        Ok(())
    }
}

/// The offsets of the blocks that lie on every way through a method.
fn unavoidable_blocks(blocks: &[BlockInfo]) -> Vec<u16> {
    let exit = blocks.len().strict_as::<u32>();
    let index =
        |offset| blocks.binary_search_by_key(&offset, |block| block.offset).ok().map(|at| at.strict_as::<u32>());
    // A loop on the exit puts every node in the graph.
    let mut edges = vec![(exit, exit)];
    for (block, from) in blocks.iter().zip(0..) {
        edges.extend(block.end.targets().into_iter().filter_map(index).map(|to| (from, to)));
        edges.extend((block.end == BlockEnd::Exit).then_some((from, exit)));
    }
    let dominators = dominators::simple_fast(&DiGraph::<(), ()>::from_edges(edges), 0.into());
    let indexes = dominators.dominators(exit.into()).map_or(vec![0], |nodes| nodes.map(|node| node.index()).collect());
    indexes.into_iter().filter_map(|at| Some(blocks.get(at)?.offset)).collect()
}
