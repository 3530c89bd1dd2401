//! The whole suite's line and branch coverage as an LCOV tracefile, from `bb` and `bbe`.

use super::write_file;
use anyhow::{Result, ensure};
use difa_features::Source;
use difa_model::{BlockEnd, Checksum, ClassInfo, MethodInfo, ProfileType, ProfileTypes, one_line};
use difa_query::source_path;
use difa_suite::{Suite, require_types};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::io::Write;
use std::path::Path;

/// Returns a summary.
pub fn write_lcov(suite: &Suite, path: &Path) -> Result<String> {
    let has_branches = suite.types.contains(ProfileType::Bbe);
    require_types(ProfileType::Bb.into(), suite.types)?;
    if !has_branches {
        suite.listener.warn("without the type bbe there is no branch coverage");
    }
    let counts = SuiteCounts::read(suite)?;
    let mut files = BTreeMap::<String, FileCoverage>::new();
    let mut classes_without_lines = 0;
    for class in counts.newest_builds.values().map(|checksum| &counts.builds[checksum]) {
        let blocks = || class.methods.iter().flat_map(|method| &method.blocks);
        if blocks().all(|block| block.lines.is_empty()) {
            classes_without_lines += 1;
            continue;
        }
        let file = files.entry(one_line(&source_path(class))).or_default();
        for method in &class.methods {
            file.add(method, counts.methods.get(&method_key(class, method)), has_branches);
        }
    }
    ensure!(
        classes_without_lines == 0 || !files.is_empty(),
        "no traced class has line numbers: compile with `javac -g` and record the tests again"
    );
    if classes_without_lines > 0 {
        suite.listener.warn(&format!("classes left out because they have no line numbers: {classes_without_lines}"));
    }
    write_file(path, |out| files.iter().try_for_each(|(source, file)| file.write(source, out)))?;
    let lines = || files.values().flat_map(|file| file.lines.values());
    let covered = lines().filter(|&&count| count > 0).count();
    Ok(format!("Source files: {}. Lines covered: {covered} of {}.", files.len(), lines().count()))
}

/// Two builds of a class share the counts of a method that is the same in both.
type MethodKey = (String, String, Checksum);

fn method_key(class: &ClassInfo, method: &MethodInfo) -> MethodKey {
    (class.name.clone(), method.signature.clone(), method.checksum_with_debug_data)
}

/// By offset.
#[derive(Default)]
struct MethodCounts {
    blocks: FxHashMap<u16, u64>,
    edges: FxHashMap<(u16, u16), u64>,
}

#[derive(Default)]
struct SuiteCounts {
    builds: FxHashMap<Checksum, ClassInfo>,
    newest_builds: BTreeMap<String, Checksum>,
    methods: FxHashMap<MethodKey, MethodCounts>,
}

impl SuiteCounts {
    fn read(suite: &Suite) -> Result<Self> {
        let types = suite.types.intersection(ProfileTypes::from(ProfileType::Bb).union(ProfileType::Bbe.into()));
        let mut oldest_first: Vec<_> = (0..suite.tests.len()).collect();
        oldest_first.sort_by_key(|&test| suite.tests[test].header.recorded_at);
        let mut counts = Self::default();
        for test in suite.each_test("Exporting").map(|at| oldest_first[at]) {
            let profile = suite.profile(test, types)?;
            let names = &profile.names;
            for class in names.classes.iter().filter(|class| !class.is_test_code) {
                if let Entry::Vacant(entry) = counts.builds.entry(class.checksum) {
                    entry.insert(suite.store.class(class.checksum)?);
                }
                counts.newest_builds.insert(class.name.clone(), class.checksum);
            }
            let mut by_method = vec![(Vec::new(), Vec::new()); names.methods.len()];
            for row in &profile.bb {
                let block = names.blocks[row.to as usize];
                by_method[block.method as usize].0.push((block.offset, row.count));
            }
            for row in &profile.bbe {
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
        Ok(counts)
    }
}

/// By line.
#[derive(Default)]
struct FileCoverage {
    lines: BTreeMap<u16, u64>,
    /// For each decision, how often each branch was taken; `None` if the decision was never reached.
    decisions: BTreeMap<u16, Vec<Vec<Option<u64>>>>,
}

impl FileCoverage {
    fn add(&mut self, method: &MethodInfo, counts: Option<&MethodCounts>, has_branches: bool) {
        for block in &method.blocks {
            let entries = counts.and_then(|counts| counts.blocks.get(&block.offset)).copied();
            for &line in &block.lines {
                let count = self.lines.entry(line).or_default();
                *count = entries.unwrap_or(0).max(*count);
            }
            let mut targets = block.end.targets();
            targets.dedup();
            let decides = matches!(block.end, BlockEnd::Conditional { .. } | BlockEnd::Switch(_)) && targets.len() > 1;
            if let Some(&line) = block.lines.last().filter(|_| decides && has_branches) {
                let taken =
                    |target| entries.and(counts).map(|counts| *counts.edges.get(&(block.offset, target)).unwrap_or(&0));
                self.decisions.entry(line).or_default().push(targets.into_iter().map(taken).collect());
            }
        }
    }

    fn write(&self, source: &str, out: &mut impl Write) -> Result<()> {
        writeln!(out, "TN:\nSF:{source}")?;
        let (mut found, mut hit) = (0, 0);
        for (line, decisions) in &self.decisions {
            for (decision, branches) in decisions.iter().enumerate() {
                for (branch, taken) in branches.iter().enumerate() {
                    writeln!(out, "BRDA:{line},{decision},{branch},{}", taken.map_or("-".into(), |n| n.to_string()))?;
                    (found, hit) = (found + 1, hit + u64::from(*taken > Some(0)));
                }
            }
        }
        writeln!(out, "BRF:{found}\nBRH:{hit}")?;
        self.lines.iter().try_for_each(|(line, count)| writeln!(out, "DA:{line},{count}"))?;
        let hit = self.lines.values().filter(|&&count| count > 0).count();
        Ok(writeln!(out, "LF:{}\nLH:{hit}\nend_of_record", self.lines.len())?)
    }
}
