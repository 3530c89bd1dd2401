//! A run whose command has ended.

use crate::context::Context;
use crate::events::Events;
use crate::ranking::Ranking;
use difa_runner::Report;

pub struct EndedRun<'a> {
    pub context: &'a Context,
    pub events: &'a Events,
    pub rankings: &'a [Ranking],
    pub report: &'a Report,
    /// Whether any JVM asked what to run.
    pub has_met_jvm: bool,
}

impl EndedRun<'_> {
    pub fn has_run(&self, test: &str) -> bool {
        self.report.recorded.contains_key(test) || self.report.unprofiled.contains_key(test)
    }
}
