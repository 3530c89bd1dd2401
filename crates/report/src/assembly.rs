//! Gathers what the HTML report shows.

use crate::curves;
use crate::page::{Answer, Contents, Gap, Page, SoleMethod, TestRow};
use anyhow::Result;
use difa_builds::Launcher;
use difa_features::{Features, Source};
use difa_filter::{Defects, Metric, MetricSpace, Overview};
use difa_query::{SoleCode, Sources, sole_code};
use difa_store::{State, StoreError};
use difa_suite::{Clustering, DEFAULT_SAMPLE, PURSUED_NEIGHBOURS, Selection, SelectionPlan, Suite, types_name};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

/// Generated sources can have lines of any length.
const MAX_LINE_CHARS: usize = 200;

pub struct Report<'a> {
    pub suite: &'a Suite,
    pub features: &'a Features<'a>,
    pub plan: &'a SelectionPlan,
    pub selection: &'a Selection,
    /// A command line that makes the same selection.
    pub select_command: &'a str,
}

impl Report<'_> {
    pub fn html(&self, defects: Option<&Defects>, damaged: &[StoreError], sources: &mut Sources) -> Result<String> {
        let (overview, is_sample) = self.overview()?;
        let signatures = self.plan.signatures.groups_if_possible(self.suite)?;
        let mut plots = vec![curves::features_covered(self)?];
        if let Some(defects) = defects {
            plots.push(curves::defects_revealed(self, defects, &overview.hierarchy, signatures.as_deref())?);
        }
        let equivalence = match signatures {
            Some(_) if self.plan.signatures.is_given() => "Tests whose signatures are within the given thresholds.",
            Some(_) => "Tests with the same blocks and def-use pairs, and the same balance at each branch and loop.",
            None => "Tests with the same count of every feature.",
        };
        let mut groups = signatures.unwrap_or_else(|| overview.hierarchy.cut(self.suite.tests.len()));
        groups.retain(|group| group.len() > 1);
        groups.sort_by_key(|group| Reverse(group.len()));
        let metric = Metric::NAMES[self.plan.clustering.metric as usize];
        let page = Page {
            answer: self.answer(),
            plots,
            distances: format!("{metric} distances{}", if is_sample { " over a sample of the features" } else { "" }),
            equivalence: equivalence.into(),
            contents: Contents { tests: self.rows(&overview, sources)?, groups, gaps: self.gaps(damaged) },
        };
        Ok(page.to_html())
    }

    pub(crate) fn chosen(&self) -> impl Iterator<Item = usize> {
        self.selection.chosen.iter().map(|choice| choice.test)
    }

    /// With whether its distances rest on a sample of the features.
    fn overview(&self) -> Result<(Overview, bool)> {
        let mut is_kept = vec![false; self.suite.tests.len()];
        self.chosen().chain(self.selection.given.iter().copied()).for_each(|test| is_kept[test] = true);
        let (matrix, clustering) = (Clustering::matrix(self.suite, self.features)?, &self.plan.clustering);
        self.suite.progress("Mapping", 0, 1);
        let space = MetricSpace::new(&matrix, clustering.metric);
        let overview = Overview::build(&space, clustering.linkage, PURSUED_NEIGHBOURS, &is_kept);
        self.suite.progress("Mapping", 1, 1);
        Ok((overview, matrix.is_sample))
    }

    fn answer(&self) -> Answer {
        let header = |test: usize| &self.suite.tests[test].header;
        let seconds = |test| header(test).duration.as_secs_f64();
        let has_failed = |&test: &usize| header(test).outcome.is_failure();
        let all = 0..self.suite.tests.len();
        Answer {
            kept_tests: self.selection.chosen.len(),
            all_tests: all.len(),
            given_tests: self.selection.given.len(),
            kept_features: self.selection.features_kept,
            all_features: self.features.unique(),
            kept_seconds: self.chosen().map(seconds).sum(),
            all_seconds: all.clone().map(seconds).sum(),
            kept_failures: self.chosen().filter(has_failed).count(),
            all_failures: all.filter(has_failed).count(),
            profile_types: types_name(self.suite.types),
            commands: commands_to_run(self.suite, self.select_command),
        }
    }

    fn rows(&self, overview: &Overview, sources: &mut Sources) -> Result<Vec<TestRow>> {
        let suite = self.suite;
        let mut rows = Vec::new();
        for (test, code) in sole_code(suite, |checksum| Ok(suite.store.class(checksum)?))?.into_iter().enumerate() {
            let header = &suite.tests[test].header;
            rows.push(TestRow {
                name: header.name.clone(),
                outcome: header.outcome.name(),
                failed: header.outcome.is_failure(),
                seconds: header.duration.as_secs_f32(),
                rank: None,
                reason: None,
                stand_in: overview.stand_ins[test],
                neighbours: overview.hierarchy.neighbours(test).iter().map(|near| (near.0, near.1 as f32)).collect(),
                cluster: 0,
                position: overview.positions[test].map(|point| point.map(|at| at as f32)),
                sole_code: code.into_iter().map(|code| with_source(code, sources)).collect::<Result<_>>()?,
            });
        }
        for (choice, rank) in self.selection.chosen.iter().zip(1..) {
            (rows[choice.test].rank, rows[choice.test].reason) = (Some(rank), Some(suite.explain(choice)));
        }
        self.selection.given.iter().for_each(|&test| rows[test].reason = Some("Given as already audited".into()));
        for (tests, number) in overview.hierarchy.cut(DEFAULT_SAMPLE.tests(rows.len()).unwrap_or(1)).iter().zip(1..) {
            tests.iter().for_each(|&test| rows[test].cluster = number);
        }
        Ok(rows)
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

fn with_source(code: SoleCode, sources: &mut Sources) -> Result<SoleMethod> {
    let with_text = |&line: &u16| {
        Ok((line, sources.line(&code.file, line)?.map(|text| text.chars().take(MAX_LINE_CHARS).collect())))
    };
    Ok(SoleMethod { lines: code.lines.iter().map(with_text).collect::<Result<_>>()?, name: code.method })
}

/// Each with what it is for.
fn commands_to_run(suite: &Suite, select: &str) -> Vec<(String, String)> {
    if suite.tests.iter().all(|test| test.header.property("class").is_none()) {
        let purpose = "To run them, with your own command for one test in place of COMMAND:";
        return vec![(purpose.into(), format!("{select} | xargs -d '\\n' -n 1 COMMAND"))];
    }
    let known: Vec<_> = suite.tests.iter().map(|test| &test.header).collect();
    let command =
        |tool: Launcher| (format!("To run them with {}:", tool.name()), format!("{select} {}", tool.usage(&known)));
    Launcher::likely_in(Path::new("")).into_iter().map(command).collect()
}
