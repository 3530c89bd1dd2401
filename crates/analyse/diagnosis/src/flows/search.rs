//! A [`FlowQuery`] put to many tests.

use super::query::{FlowQuery, Flows};
use anyhow::{Result, bail};
use difa_features::Source;
use difa_model::{ProfileType, ProfileTypes, one_line};
use rayon::prelude::*;

/// How many tests are read at once.
const BATCH: usize = 32;

impl FlowQuery<'_> {
    /// Visits the flows of each of `tests` in order, until `visit` fails.
    pub fn search(
        &self,
        suite: &dyn Source,
        tests: &[usize],
        mut visit: impl FnMut(usize, Flows) -> Result<()>,
    ) -> Result<()> {
        for batch in tests.chunks(BATCH) {
            let flows = batch.par_iter().map(|&test| Ok(self.flows(suite.profile(test, ProfileType::Ifp.into())?)));
            batch.iter().zip(flows.collect::<Result<Vec<_>>>()?).try_for_each(|(&test, flows)| visit(test, flows))?;
        }
        Ok(())
    }

    /// A mistyped pattern would otherwise look like the absence of a leak.
    pub fn require_known(&self, suite: &dyn Source) -> Result<()> {
        let (mut knows_from, mut knows_to) = (self.from.is_none(), self.to.is_none());
        for test in 0..suite.test_count() {
            if knows_from && knows_to {
                break;
            }
            let flows = self.flows(suite.profile(test, ProfileTypes::NONE)?);
            (knows_from, knows_to) = (knows_from || flows.knows_from, knows_to || flows.knows_to);
        }
        let (option, pattern, things) = match (knows_from, knows_to) {
            (true, true) => return Ok(()),
            (false, _) => ("--from", self.from, "variable"),
            _ => ("--to", self.to, "variable or untraced method"),
        };
        bail!(
            "{option} `{}` matches no {things} that a test used: a pattern must match the whole name, as '*#password' or \
         '*.Logger.*' does, and locals have names only after `javac -g`",
            one_line(pattern.unwrap_or_default())
        )
    }
}
