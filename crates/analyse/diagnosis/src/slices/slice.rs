//! Dynamic slices, in the order in which to read them.
//!
//! `slicep` says exactly which statements are in a slice. Direct dependences join statements and not their executions,
//! so following them alone would stray outside it: they only order the statements that `slicep` names.

use crate::checks::{Code, Omissions, RelevantSlice, Run};
use anyhow::{Result, ensure};
use difa_model::{DependenceKind, Factored, Place, Profile, ProfileType, SetTable};
use difa_store::Store;
use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// What influenced the start.
    Backward,
    /// What the start influenced.
    Forward,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SliceStatement {
    pub statement: u32,
    /// How many actions at the influenced end had the other end in their slice.
    pub count: u64,
    /// The fewest direct dependences from the start; `None` if no recorded chain leads here.
    pub distance: Option<u32>,
    /// The last of those dependences.
    pub via: Option<Via>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Via {
    Dependence(DependenceKind),
    /// It is a decision, and another way out of it could have changed the nearer statement.
    Omission,
}

/// Whether a statement wrote, decided, called, returned or threw. Only such a statement has a backward slice.
pub(crate) fn has_action(profile: &Profile, statement: u32) -> bool {
    profile.sets(ProfileType::Slicep).counts.binary_search_by_key(&statement, |entry| entry.to).is_ok()
}

/// The slice of the `start` statements together, in the order of the profile's statements.
pub fn slice(profile: &Profile, start: &[u32], direction: Direction) -> Vec<SliceStatement> {
    let counts = counts(profile, start, direction);
    let members = counts.iter().map(|&count| count > 0).collect();
    with_distances(profile, start, direction, &counts, &RelevantSlice { members, links: Vec::new() })
}

/// The backward slice, with the decisions that could have changed it by going another way, and with their slices.
pub fn relevant_slice(store: &Store, profile: &Profile, start: &[u32]) -> Result<Vec<SliceStatement>> {
    let (run, counts) = (Run::new(&Code::new(store), profile)?, counts(profile, start, Direction::Backward));
    ensure!(
        start.iter().all(|&it| !run.acts(it).is_empty()),
        "an earlier release recorded the test without what a relevant slice needs: record it again"
    );
    let end = start.iter().map(|&it| (run.span(it).map_or(u64::MAX, |span| span.last), it)).max();
    let relevant = Omissions::new(&run).relevant_slice(&Vec::from_iter(counts.iter().map(|&it| it > 0)), end);
    Ok(with_distances(profile, start, Direction::Backward, &counts, &relevant))
}

/// By statement.
fn counts(profile: &Profile, start: &[u32], direction: Direction) -> Vec<u64> {
    let mut counts = vec![0; profile.names.statements.len()];
    let Factored { sets, counts: actions } = profile.sets(ProfileType::Slicep);
    match direction {
        Direction::Backward => {
            let mut sets = sets.expand();
            for action in actions.iter().filter(|action| start.contains(&action.to)) {
                sets.for_each(action.set, |from| counts[from as usize] += action.count);
            }
        }
        Direction::Forward => {
            let holds_start = sets_holding(sets, |statement| start.contains(&statement));
            let influenced = actions.iter().filter(|action| holds_start[action.set as usize]);
            influenced.for_each(|action| counts[action.to as usize] += action.count);
        }
    }
    counts
}

fn with_distances(
    profile: &Profile,
    start: &[u32],
    direction: Direction,
    counts: &[u64],
    RelevantSlice { members, links }: &RelevantSlice,
) -> Vec<SliceStatement> {
    let statements = &profile.names.statements;
    // Parameters are defined on no line, and a line without an action only passes values on.
    let is_silent = |statement: u32| {
        statements[statement as usize].place == Place::Entry
            || direction == Direction::Forward && !has_action(profile, statement)
    };
    let cost = |statement: u32| if is_silent(statement) { Some(0) } else { members[statement as usize].then_some(1) };
    let steps = shortest_steps(profile, links, start, direction, cost);
    let members = (0..).zip(counts).zip(steps).filter(|&((it, _), _)| members[it as usize] && !is_silent(it));
    let member = |((statement, &count), step): ((u32, &u64), Option<Step>)| SliceStatement {
        statement,
        count,
        distance: step.map(|step| step.distance),
        via: step.and_then(|step| step.via),
    };
    members.map(member).collect()
}

/// By set: whether it holds an element that `is_wanted`.
pub(crate) fn sets_holding(sets: &SetTable, is_wanted: impl Fn(u32) -> bool) -> Vec<bool> {
    let mut holds: Vec<_> = [false].into_iter().chain((0..sets.elements).map(is_wanted)).collect();
    for &[left, right] in &sets.unions {
        holds.push(holds[left as usize] || holds[right as usize]);
    }
    holds
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    distance: u32,
    via: Option<Via>,
}

/// Breadth-first search, in which entering a statement costs 0 or 1, or is barred. Among equals, data comes first.
fn shortest_steps(
    profile: &Profile,
    omissions: &[(u32, u32)],
    start: &[u32],
    direction: Direction,
    cost: impl Fn(u32) -> Option<u32>,
) -> Vec<Option<Step>> {
    let mut edges = vec![Vec::new(); profile.names.statements.len()];
    for edge in &profile.dependences {
        let (near, far) = if direction == Direction::Backward { (edge.to, edge.from) } else { (edge.from, edge.to) };
        edges[near as usize].push((far, Via::Dependence(edge.kind)));
    }
    omissions.iter().for_each(|&(reader, decision)| edges[reader as usize].push((decision, Via::Omission)));
    let mut steps = vec![None; edges.len()];
    start.iter().for_each(|&statement| steps[statement as usize] = Some(Step { distance: 0, via: None }));
    let mut pending: VecDeque<_> = start.iter().map(|&statement| (statement, 0)).collect();
    while let Some((near, distance)) = pending.pop_front() {
        for &(far, kind) in &edges[near as usize] {
            let Some(cost) = cost(far) else { continue };
            let step = Step { distance: distance + cost, via: Some(kind) };
            if steps[far as usize].is_none_or(|known| step < known) {
                steps[far as usize] = Some(step);
                if cost == 0 { pending.push_front((far, distance)) } else { pending.push_back((far, step.distance)) }
            }
        }
    }
    steps
}
