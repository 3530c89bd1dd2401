//! Cuts a method's graph and numbers its paths. `difa_trace`'s `plan` module explains the numbering.

use crate::plan::placement::Placement;
use az::StrictAs;
use difa_trace::{Detail, Operation, Start, Step};

/// A join with more paths ahead of it is cut, so that a method's ids stay linear in its size. A higher limit means
/// fewer events, and more paths for the collector to compile.
const MAX_PATHS_FROM_JOIN: u32 = 96;

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Open,
    Done,
}

/// Fills in `is_cut` and `paths`. Returns the starts, numbered from `first_id`, and the id after the last.
pub fn number(
    steps: &mut [Step],
    placements: &[Placement],
    handlers: &[u32],
    first_id: u32,
    detail: Detail,
) -> (Vec<Start>, u32) {
    if detail < Detail::Accesses {
        share_stops_within_blocks(steps);
    }
    let is_live = |step: u32| placements.get(step as usize).is_some_and(|placement| placement.stack_depth.is_some());
    let step_count = placements.len().strict_as::<u32>();
    let live_steps = || (0..step_count).filter(|&step| is_live(step));
    let after_jsr = live_steps().filter(|&step| matches!(steps[step as usize].operation, Operation::Jsr(_)));
    let mut arrivals: Vec<u32> = [0].into_iter().chain(handlers.iter().copied()).collect();
    arrivals.extend(after_jsr.map(|step| step + 1));
    let mut ways_in = vec![0u32; steps.len()];
    for step in live_steps() {
        steps[step as usize].operation.successors(step).for_each(|next| ways_in[next as usize] += 1);
    }

    // `paths_from` counts the paths that begin at a step, which differs from `paths` where it is cut.
    let mut paths_from = vec![0u32; steps.len()];
    let mut visits = vec![Visit::New; steps.len()];
    let mut pending: Vec<_> = live_steps().rev().map(|step| (step, Visit::Open)).collect();
    while let Some((step, visit)) = pending.pop() {
        let index = step as usize;
        let operation = steps[index].operation.clone();
        if visit == Visit::Done {
            let paths_via = |next: u32| if steps[next as usize].is_cut { 1 } else { paths_from[next as usize] };
            let ahead = operation.successors(step).map(paths_via).fold(0, u32::saturating_add);
            paths_from[index] = ahead.saturating_add(steps[index].can_fail.into()).max(1);
            steps[index].is_cut |= ways_in[index] > 1 && paths_from[index] > MAX_PATHS_FROM_JOIN;
            steps[index].paths = if steps[index].is_cut { 1 } else { paths_from[index] };
            visits[index] = Visit::Done;
        } else if visits[index] == Visit::New {
            visits[index] = Visit::Open;
            pending.push((step, Visit::Done));
            for next in operation.successors(step) {
                let next_step = &mut steps[next as usize];
                // Reaching an open step closes a cycle that has no cut yet.
                next_step.is_cut |= visits[next as usize] == Visit::Open;
                pending.extend((!next_step.is_cut).then_some((next, Visit::Open)));
            }
        }
    }

    let resumptions = live_steps().filter(|&step| steps[step as usize].is_cut).map(|step| (step, true));
    let mut next_id = first_id;
    let start = |(step, resumes): (u32, bool)| {
        let first_id = next_id;
        next_id = next_id.saturating_add(if resumes { paths_from[step as usize] } else { steps[step as usize].paths });
        Start { first_id, step, resumes, stack_depth: placements[step as usize].stack_depth.unwrap_or(0) }
    };
    let starts = arrivals.into_iter().map(|step| (step, false)).chain(resumptions).map(start).collect();
    (starts, next_id)
}

/// Without histories, only the block of a failure matters: the last stop of a run within a block serves for all.
fn share_stops_within_blocks(steps: &mut [Step]) {
    let mut has_later_stop = false;
    for step in steps.iter_mut().rev() {
        let can_fail = step.can_fail;
        step.can_fail &= !has_later_stop;
        has_later_stop = (has_later_stop || can_fail) && !step.starts_block && !step.is_cut;
    }
}
