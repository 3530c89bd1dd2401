//! How many tests run each suspect's line.
//!
//! The ranking counts a statement's rarest block. A reader takes "run by" to be of the whole line, as the report's source
//! has it, so the reasons get their counts from the same place.

use crate::locate::reason::{RUN_BY, coverage};
use crate::locate::{Located, Verdicts};
use az::StrictAs;
use difa_model::counted;
use difa_selection::explanation::Reach;
use difa_selection::suite::Suite;
use difa_store::State;

pub struct Runners<'a> {
    suite: &'a Suite,
    /// Positions in the suite.
    passing: Vec<usize>,
}

impl<'a> Runners<'a> {
    pub fn among(suite: &'a Suite, verdicts: &Verdicts) -> Self {
        Self { suite, passing: verdicts.passing.iter().filter_map(|test| suite.find(&test.name)).collect() }
    }

    /// `reach` must have every test.
    pub fn recount(&self, located: &mut Located, reach: &Reach) {
        if !reach.has_lines() {
            return;
        }
        let (lines, nobody) = (reach.line_runners(), Default::default());
        for cause in &mut located.causes {
            let failing: Vec<_> = cause.tests.iter().filter_map(|(name, _)| self.suite.find(name)).collect();
            // Its lines are those of another build.
            let is_stale = failing.iter().any(|&test| matches!(self.suite.tests[test].state, State::Stale(_)));
            for suspect in &mut cause.suspects {
                let Some(line) = suspect.site.line else { continue };
                let runners = lines.get(&(suspect.site.file.as_str(), line)).unwrap_or(&nobody);
                let among =
                    |tests: &[usize]| tests.iter().filter(|&&test| runners.contains(test.strict_as::<u32>())).count();
                let (failed, passed) = (among(&failing), among(&self.passing));
                let mut counts = coverage(failed, failing.len(), passed, self.passing.len());
                if let others @ 1.. = runners.len().strict_as::<usize>() - failed - passed {
                    counts += &format!(", and by {}", counted(others, "other test"));
                }
                let recounted =
                    |part| if str::starts_with(part, RUN_BY) { (!is_stale).then_some(&*counts) } else { Some(part) };
                suspect.reason = suspect.reason.split("; ").filter_map(recounted).collect::<Vec<_>>().join("; ");
            }
        }
    }
}
