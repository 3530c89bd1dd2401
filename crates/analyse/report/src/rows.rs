//! What the page says of each test.

use crate::contents::{ExcerptRow, TestRow};
use az::Az;
use difa_selection::explanation::{Excerpt, Explanation, Status};
use difa_selection::suite::{DEFAULT_SAMPLE, Suite};
use difa_selection::techniques::Overview;
use rayon::prelude::*;

/// The tests share this many lines of excerpts evenly, within the bounds for one test.
const EXCERPT_LINES: usize = 200_000;
const LINES_A_TEST: [usize; 2] = [10, 200];
const STAND_INS: usize = 8;

pub fn rows(suite: &Suite, explanation: &Explanation, overview: &Overview) -> Vec<TestRow> {
    let count = suite.tests.len();
    let mut clusters = vec![0; count];
    for (tests, number) in overview.hierarchy.cut(DEFAULT_SAMPLE.tests(count).unwrap_or(1)).iter().zip(1..) {
        tests.iter().for_each(|&test| clusters[test] = number);
    }
    let most_lines = (EXCERPT_LINES / count).clamp(LINES_A_TEST[0], LINES_A_TEST[1]);
    let row = |test: usize| {
        let (header, verdict) = (&suite.tests[test].header, explanation.verdict(test));
        let (code, more_code) = shortened(explanation.excerpts(&verdict), most_lines);
        TestRow {
            name: header.name.clone(),
            outcome: header.outcome.name(),
            failed: header.outcome.is_failure(),
            seconds: header.duration.as_micros() as f32 / 1e6,
            status: verdict.status.name(),
            rank: if let Status::Kept(rank) = verdict.status { Some(rank) } else { None },
            reason: verdict.reason,
            cause: verdict.cause,
            cautions: verdict.cautions,
            features: verdict.features,
            lost_features: verdict.lost_features,
            stand_ins: verdict.stand_ins.iter().take(STAND_INS).map(|it| (it.test, it.features)).collect(),
            more_stand_ins: verdict.stand_ins.len().saturating_sub(STAND_INS),
            code,
            more_code,
            neighbours: overview.hierarchy.neighbours(test).iter().map(|near| (near.0, near.1.az::<f32>())).collect(),
            cluster: clusters[test],
            position: overview.positions[test].map(|point| point.map(|at| at.az::<f32>())),
        }
    };
    (0..count).into_par_iter().map(row).collect()
}

/// With how many lines are left out. A method without lines counts as one.
fn shortened(excerpts: Vec<Excerpt>, most_lines: usize) -> (Vec<ExcerptRow>, usize) {
    let (mut rows, mut lines_before) = (Vec::new(), 0);
    for Excerpt { method, is_sole, lines } in excerpts {
        let room = most_lines.saturating_sub(lines_before);
        lines_before += lines.len().max(1);
        if room > 0 {
            let lines = lines.into_iter().take(room).map(|line| (line.line, line.is_sole, line.notes)).collect();
            rows.push(ExcerptRow { method, is_sole, lines });
        }
    }
    (rows, lines_before.saturating_sub(most_lines))
}
