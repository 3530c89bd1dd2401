//! Gathers what the HTML report shows.

use crate::contents::{Contents, Gap};
use crate::failures::{failures, unranked};
use crate::page::Page;
use crate::program::Files;
use crate::rows::rows;
use crate::test_sets::TestSets;
use crate::{Report, curves};
use anyhow::Result;
use az::StrictAs;
use difa_features::{Presence, Source};
use difa_selection::explanation::{Explanation, Reach};
use difa_selection::suite::PURSUED_NEIGHBOURS;
use difa_selection::techniques::{Defects, Metric, MetricSpace, Overview};
use difa_sources::{Edit, Sources, source_path};
use difa_store::{State, StoreError};
use std::cmp::Reverse;
use std::collections::BTreeSet;

impl Report<'_> {
    /// With the sources that may not be the profiled ones.
    pub fn html(
        &self,
        defects: Option<&Defects>,
        damaged: &[StoreError],
        sources: &mut Sources,
    ) -> Result<(String, Vec<Edit>)> {
        let suite = self.suite;
        let (overview, presence) = self.overview();
        let signatures = self.plan.signatures.groups_if_possible(suite)?;
        let mut plots = curves::features_covered(self)?;
        if let Some(defects) = defects {
            plots += &curves::defects_revealed(self, defects, &overview.hierarchy, signatures.as_deref())?;
        }
        let equivalence = match signatures {
            Some(_) if self.plan.signatures.is_given() => "Tests whose signatures are within the given thresholds.",
            Some(_) => "Tests with the same blocks and def-use pairs, and the same balance at each branch and loop.",
            None => "Tests with the same count of every feature.",
        };
        let mut groups = signatures.unwrap_or_else(|| overview.hierarchy.cut(suite.tests.len()));
        groups.retain(|group| group.len() > 1);
        groups.sort_by_key(|group| Reverse(group.len()));

        let (reach, is_sample) = (Reach::of_all(suite)?, presence.is_sample());
        let tests = rows(suite, &Explanation::new(suite, self.plan, self.selection, &presence, &reach), &overview);
        let (mut files, mut sets) = (Files::of_program(suite, &reach)?, TestSets::default());
        let methods = files.add_runs(&reach, &mut sets);
        let (failures, failure_note) = failures(suite, &reach, &mut files)?;
        let source_note = files.add_checks(suite, &reach, self.assertions);
        let shown = reach.classes().map(|(class, _)| class).filter(|class| files.has(&source_path(class)));
        let edits = sources.edits(shown, suite.last_recorded_at())?;
        let files = files.finish(sources, &edits, &mut sets)?;
        let failed = (0..).zip(&tests).filter(|(_, row)| row.failed).map(|(test, _)| test).collect();
        let test_sets = sets.finish([failed, self.selection.settled().map(|test| test.strict_as::<u32>()).collect()]);

        let metric = Metric::NAMES[self.plan.clustering.metric as usize];
        let page = Page {
            texts: &[
                ("title", &self.title()),
                ("headline", &self.headline()),
                (
                    "distances",
                    &format!("{metric} distances{}", if is_sample { " over a sample of the features" } else { "" }),
                ),
                ("equivalence", equivalence),
            ],
            markup: &[
                ("figures", &self.figures()),
                ("alerts", &self.alerts(&tests, &edits)),
                ("commands", &self.commands()),
                ("plots", &plots),
                ("failure-note", &self.commands.prose(&failure_note)),
                ("source-note", &self.commands.prose(&source_note)),
            ],
            contents: Contents {
                tests,
                is_sample,
                methods,
                files,
                test_sets,
                unranked: unranked(suite, &failures)?,
                failures,
                explain_command: format!("{}{}", self.commands.select(), self.commands.sources),
                locate_command: self.commands.mentioned("locate"),
                groups,
                gaps: self.gaps(damaged),
            },
        };
        Ok((page.to_html(), edits))
    }

    pub(crate) fn chosen(&self) -> impl Iterator<Item = usize> {
        self.selection.chosen.iter().map(|choice| choice.test)
    }

    /// With which tests have which of the features that its distances rest on.
    fn overview(&self) -> (Overview, Presence) {
        let (matrix, clustering) = (self.matrix, &self.plan.clustering);
        self.suite.progress("Mapping", 0, 1);
        let space = MetricSpace::new(matrix, clustering.metric);
        let overview = Overview::build(&space, clustering.linkage, PURSUED_NEIGHBOURS);
        self.suite.progress("Mapping", 1, 1);
        (overview, Presence::of(matrix))
    }

    fn gaps(&self, damaged: &[StoreError]) -> Vec<Gap> {
        let tests = &self.suite.tests;
        let of_tests = tests.iter().filter_map(|test| {
            let (kind, reason) = match &test.state {
                State::Ok => return None,
                State::Incomplete(reason) => ("Incomplete profiles", reason.clone()),
                State::Stale(method) => ("Stale profiles", format!("{method} has changed")),
            };
            Some(Gap { kind, name: test.header.name.clone(), reason })
        });
        let untraced = BTreeSet::from_iter(tests.iter().flat_map(|test| &test.header.untraced));
        let untraced =
            untraced.iter().map(|it| Gap { kind: "Untraced code", name: it.name.clone(), reason: it.reason.clone() });
        let damaged =
            damaged.iter().map(|it| Gap { kind: "Damaged tests, left out", name: "".into(), reason: it.to_string() });
        let blanks = tests.iter().zip(self.features.blanks()).filter(|(_, is_blank)| **is_blank).map(|(test, _)| Gap {
            kind: "Tests that ran no traced main code",
            name: test.header.name.clone(),
            reason: "nothing is known of it, so it is equivalent to none".into(),
        });
        of_tests.chain(blanks).chain(untraced).chain(damaged).collect()
    }
}
