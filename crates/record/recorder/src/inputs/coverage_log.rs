//! Collects which of JaCoCo's probes each test and set-up hits.

use difa_model::{Coverage, CoveredClass, CoveredStep, Note, Reader};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct CoverageLog {
    /// The classes of the project.
    wanted: FxHashSet<String>,
    /// `None` until JaCoCo's probes are first read.
    coverage: Option<Coverage>,
    hits: Vec<(u32, Vec<u32>)>,
}

impl CoverageLog {
    pub fn want<'a>(&mut self, classes: impl Iterator<Item = &'a String>) {
        self.wanted.extend(classes.cloned());
    }

    /// The number by which to tell of its probes, unless it is no class of the project.
    pub fn add_class(&mut self, class: CoveredClass) -> Option<u32> {
        let classes = &mut self.coverage.get_or_insert_default().classes;
        let number = u32::try_from(classes.len()).ok().filter(|_| self.wanted.contains(&class.name))?;
        classes.push(class);
        Some(number)
    }

    /// `probes` has a byte for each, which is not zero if it was hit.
    pub fn add_hits(&mut self, class: u32, probes: &[u8]) {
        let mut last = 0;
        let hit = (0..).zip(probes).filter(|(_, is_hit)| **is_hit != 0);
        self.hits.push((class, hit.map(|(probe, _)| probe - std::mem::replace(&mut last, probe)).collect()));
    }

    pub fn end_step(&mut self, runners: impl FnOnce() -> Vec<Reader>) {
        let steps = &mut self.coverage.get_or_insert_default().steps;
        if !self.hits.is_empty() {
            steps.push(CoveredStep { runners: runners(), hits: std::mem::take(&mut self.hits) });
        }
    }

    pub fn take(&mut self) -> Option<Note> {
        self.coverage.take().map(Note::Coverage)
    }
}
