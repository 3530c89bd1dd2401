//! One source file's record, as geninfo(1) describes it.

use super::counts::MethodCounts;
use anyhow::Result;
use difa_model::{BlockEnd, MethodInfo};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

/// By line.
#[derive(Default)]
pub struct FileCoverage {
    pub lines: BTreeMap<u16, u64>,
    /// Those that may have run uncounted.
    unseen: BTreeSet<u16>,
    /// For each decision, how often each branch was taken; `None` if the decision was never reached.
    decisions: BTreeMap<u16, Vec<Vec<Option<u64>>>>,
}

impl FileCoverage {
    pub fn add(&mut self, method: &MethodInfo, counts: Option<&MethodCounts>, has_branches: bool) {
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

    /// The method may have run where nothing counted it, so a line of it without a count is not known.
    pub fn doubt(&mut self, method: &MethodInfo) {
        self.unseen.extend(method.blocks.iter().flat_map(|block| &block.lines));
    }

    /// Makes a line and its branches read as never run.
    pub fn uncover(&mut self, line: u16) {
        self.lines.insert(line, 0);
        self.unseen.remove(&line);
        self.decisions.get_mut(&line).into_iter().flatten().for_each(|branches| branches.fill(None));
    }

    /// Leaves out lines of which nothing is known, and what `genhtml` refuses: lines that the source does not have, as
    /// inlined code has, and a line's branches if it ran and none was taken, as with a lambda that was never called.
    pub fn drop_inconsistencies(&mut self, last_line: u16) {
        self.lines.retain(|line, count| (1..=last_line).contains(line) && (*count > 0 || !self.unseen.contains(line)));
        self.decisions.retain(|line, decisions| {
            let is_any_taken = decisions.iter().flatten().any(|&taken| taken > Some(0));
            self.lines.get(line).is_some_and(|&count| count == 0 || is_any_taken)
        });
    }

    pub fn write(&self, source: &str, out: &mut impl Write) -> Result<()> {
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
