//! What went wrong in one test: the slice of that assertion or exception, and when it happened.

use crate::checks::{Checks, Run};
use crate::locate::trace::Frame;
use difa_model::{Course, DependenceKind, Handover, HandoverKind, Place};
use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Assertion,
    Exception,
    /// Nothing was thrown, so all that the test checked or printed is in doubt.
    Result,
}

/// A statement's way towards the symptom.
#[derive(Clone, Copy)]
pub struct Way {
    /// How many statements of the program lie on it, this one included.
    pub steps: u32,
    /// `None` at the symptom itself.
    pub next: Option<(u32, DependenceKind)>,
}

/// The vectors are by statement.
pub struct Symptom {
    pub kind: Kind,
    /// The statement that threw.
    pub origin: Option<u32>,
    pub slice: Vec<bool>,
    pub ways: Vec<Option<Way>>,
    /// The ways that values took, without decisions.
    pub value_ways: Vec<Option<Way>>,
    /// In the slice of an assertion that held.
    pub has_passed: Vec<bool>,
    pub time: u64,
    /// When the test last checked something with success, or 0.
    pub last_check: u64,
}

impl Symptom {
    pub fn of(run: &Run, course: &Course, checks: &Checks, frames: &[Frame], has_thrown: bool) -> Self {
        let is_reported = |it: &&Handover| frames.iter().any(|frame| frame.is_at(run.names.statements[it.at as usize]));
        let mut uncaught = course.handovers.iter().rev().filter(|it| it.kind == HandoverKind::Uncaught && has_thrown);
        // A trace that is cut short, as that of a stack overflow, lacks the test's own frames.
        let thrown = uncaught.clone().find(is_reported).or_else(|| uncaught.next());
        let (kind, ends, slice) = match thrown {
            Some(thrown) => {
                let is_assertion = !run.is_program(thrown.from) && checks.assertions.contains(&thrown.from);
                (
                    if is_assertion { Kind::Assertion } else { Kind::Exception },
                    vec![thrown.from],
                    run.union([thrown.slice]),
                )
            }
            None => (Kind::Result, checks.assertions.clone(), checks.checked.clone()),
        };
        let is_of_failure = |statement| {
            course.handovers.iter().any(|it| it.at == statement && Some(it.from) == thrown.map(|it| it.from))
        };
        let passed: Vec<_> =
            checks.assertions.iter().copied().filter(|&it| thrown.is_some() && !is_of_failure(it)).collect();
        let time = thrown.map_or(u64::MAX, |thrown| thrown.time);
        Self {
            kind,
            origin: thrown.map(|thrown| thrown.from),
            ways: ways(run, &slice, &ends, |_| true),
            value_ways: ways(run, &slice, &ends, |kind| kind != DependenceKind::Control),
            has_passed: run.union(passed.iter().flat_map(|&it| run.slices_at(it))),
            last_check: thrown.map_or(0, |thrown| last_check(run, course, &passed, thrown)),
            slice,
            time,
        }
    }
}

fn last_check(run: &Run, course: &Course, passed: &[u32], thrown: &Handover) -> u64 {
    let span = |statement| run.span(statement);
    let asserted = passed.iter().filter(|&&it| !run.is_program(it)).filter_map(|&it| span(it)).map(|span| span.last);
    let expected = course.handovers.iter().filter(|it| passed.contains(&it.at)).map(|it| it.time);
    // An assertion in a helper has held if it ran before the test's failing line began.
    let in_helper = span(thrown.from)
        .zip(span(thrown.at))
        .filter(|(from, at)| from.first < at.first && !run.is_program(from.statement));
    asserted
        .chain(expected)
        .chain(in_helper.map(|(_, at)| at.first))
        .filter(|&time| time < thrown.time)
        .max()
        .unwrap_or(0)
}

/// Breadth-first along direct dependences, inside the slice. Test code and parameters cost no step.
fn ways(run: &Run, slice: &[bool], ends: &[u32], follows: impl Fn(DependenceKind) -> bool) -> Vec<Option<Way>> {
    let (edges, mut ways) = (&run.profile.dependences, vec![None::<Way>; slice.len()]);
    ends.iter().for_each(|&end| ways[end as usize] = Some(Way { steps: 0, next: None }));
    let mut pending: VecDeque<_> = ends.iter().map(|&end| (end, 0)).collect();
    while let Some((near, steps)) = pending.pop_front() {
        let into = edges[edges.partition_point(|edge| edge.to < near)..].iter().take_while(|edge| edge.to == near);
        for edge in into.filter(|edge| follows(edge.kind)) {
            let is_entry = run.names.statements[edge.from as usize].place == Place::Entry;
            let is_free = is_entry || !run.is_program(edge.from);
            let way = Way { steps: steps + u32::from(!is_free), next: Some((near, edge.kind)) };
            if (is_entry || slice[edge.from as usize])
                && ways[edge.from as usize].is_none_or(|known| way.steps < known.steps)
            {
                ways[edge.from as usize] = Some(way);
                if is_free { pending.push_front((edge.from, steps)) } else { pending.push_back((edge.from, way.steps)) }
            }
        }
    }
    ways
}
