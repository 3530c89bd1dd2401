//! A smallest cover. Three reductions, repeated, settle most of a real suite; an integer program settles the rest.
//!
//! 1. A test that alone has some feature is in every cover.
//! 2. A feature that all the tests of another feature have is covered with it.
//! 3. A test whose features another test has too is never needed.

use anyhow::{Context, Result};
use az::SaturatingAs;
use az::StrictAs;
use difa_features::{Greedy, Presence};
use microlp::{ComparisonOp, OptimizationDirection, Problem, SolveOptions};
use std::cmp::Reverse;
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct SmallestCover {
    pub tests: Vec<usize>,
    /// No cover has fewer tests. If `tests` has as few, it is proven smallest.
    pub lower_bound: usize,
}

/// The candidates that have one uncovered feature, ascending, each by its position among the candidates.
type Need = Vec<u32>;

impl SmallestCover {
    /// Covers the features that `candidates` have and `given` lack.
    pub(crate) fn find(presence: &Presence, candidates: &[usize], given: &[usize], limit: Duration) -> Result<Self> {
        let start = Instant::now();
        let has_time = || start.elapsed() < limit;
        let (forced, needs) = reduce(needs(presence, candidates, given), candidates.len(), &has_time);
        let mut tests: Vec<_> = forced.iter().map(|&position| candidates[position as usize]).collect();

        let holdings = transpose(&needs, candidates.len());
        let open: Vec<_> = (0..candidates.len()).filter(|&position| !holdings[position].is_empty()).collect();
        let open_tests: Vec<_> = open.iter().map(|&position| candidates[position]).collect();
        let mut best = greedy(presence, &open_tests, &[given, &tests].concat());
        let mut bound = disjoint_needs(&needs, candidates.len());
        if bound < best.len() && has_time() {
            let mut problem = Problem::new(OptimizationDirection::Minimize);
            let mut variables = vec![None; candidates.len()];
            open.iter().for_each(|&position| variables[position] = Some(problem.add_binary_var(1.0)));
            for need in &needs {
                let terms = need.iter().filter_map(|&position| variables[position as usize]).map(|used| (used, 1.0));
                problem.add_constraint(terms.collect::<Vec<_>>(), ComparisonOp::Ge, 1.0);
            }
            let tests_and_variables = || open_tests.iter().zip(variables.iter().flatten());
            let mut options = SolveOptions::default();
            options.time_limit = Some(limit.saturating_sub(start.elapsed()));
            options.warm_start =
                Some(tests_and_variables().map(|(test, &used)| (used, best.contains(test).into())).collect());
            let outcome = problem.solve_with(options).context("the solver failed: select without --exact")?;
            if let Some(solution) = outcome.solution().filter(|solution| solution.objective() < best.len() as f64 - 0.5)
            {
                let used = tests_and_variables().filter(|(_, used)| solution.var_value(**used) > 0.5);
                best = used.map(|(&test, _)| test).collect();
            }
            let solver_bound =
                outcome.stats().best_bound.map_or(0, |bound| (bound - 1e-6).ceil().saturating_as::<usize>());
            bound = if outcome.is_optimal() { best.len() } else { bound.max(solver_bound) };
        }
        let lower_bound = tests.len() + bound;
        tests.extend(best);
        // A search that was cut short may leave idle tests, or lose to plain greedy.
        let covers = [greedy(presence, &tests, given), greedy(presence, candidates, given)];
        Ok(Self { tests: covers.into_iter().min_by_key(Vec::len).unwrap_or_default(), lower_bound })
    }
}

fn greedy(presence: &Presence, candidates: &[usize], given: &[usize]) -> Vec<usize> {
    let mut tests = Vec::new();
    presence.cover(&Greedy { candidates, given, ..Greedy::default() }, |pick| {
        tests.push(pick.test);
        true
    });
    tests
}

/// Applies the first reduction on the way, because the features that most tests have would not fit as lists.
fn needs(presence: &Presence, candidates: &[usize], given: &[usize]) -> Vec<Need> {
    let frequencies = presence.frequencies();
    let mut is_open = vec![true; frequencies.len()];
    given.iter().flat_map(|&test| presence.row(test)).for_each(|column| is_open[column as usize] = false);
    let mut needs = vec![Need::new(); frequencies.len()];
    for (&test, position) in candidates.iter().zip(0..) {
        if let Some(own) = presence.row(test).find(|&column| frequencies[column as usize] == 1) {
            presence.row(test).for_each(|column| is_open[column as usize] = false);
            needs[own as usize].push(position);
        }
    }
    for (&test, position) in candidates.iter().zip(0..) {
        let open = presence.row(test).filter(|&column| is_open[column as usize]);
        open.for_each(|column| needs[column as usize].push(position));
    }
    needs.retain(|need| !need.is_empty());
    needs
}

/// The candidates that must be taken, and the needs that are then left, smallest first.
fn reduce(mut needs: Vec<Need>, candidates: usize, has_time: &impl Fn() -> bool) -> (Vec<u32>, Vec<Need>) {
    let mut is_forced = vec![false; candidates];
    loop {
        let cells = |needs: &[Need]| needs.iter().map(Vec::len).sum::<usize>();
        let before = cells(&needs);
        needs.iter().filter(|need| need.len() == 1).for_each(|need| is_forced[need[0] as usize] = true);
        needs.retain(|need| !need.iter().any(|&position| is_forced[position as usize]));
        needs.sort_by_key(Vec::len);
        drop_implied_needs(&mut needs, candidates, has_time);
        drop_dominated_candidates(&mut needs, candidates, has_time);
        if cells(&needs) == before || !has_time() {
            return (
                (0..candidates.strict_as::<u32>()).filter(|&position| is_forced[position as usize]).collect(),
                needs,
            );
        }
    }
}

/// Takes the needs smallest first, so that each meets its subsets before it.
fn drop_implied_needs(needs: &mut Vec<Need>, candidates: usize, has_time: &impl Fn() -> bool) {
    let mut kept: Vec<Need> = Vec::new();
    let mut kept_by_first = vec![Vec::<usize>::new(); candidates];
    let mut last_seen_in = vec![usize::MAX; candidates];
    for (index, need) in needs.drain(..).enumerate() {
        need.iter().for_each(|&position| last_seen_in[position as usize] = index);
        let is_subset = |&other: &usize| kept[other].iter().all(|&position| last_seen_in[position as usize] == index);
        if !has_time() || !need.iter().flat_map(|&position| &kept_by_first[position as usize]).any(is_subset) {
            kept_by_first[need[0] as usize].push(kept.len());
            kept.push(need);
        }
    }
    *needs = kept;
}

fn drop_dominated_candidates(needs: &mut [Need], candidates: usize, has_time: &impl Fn() -> bool) {
    let holdings = transpose(needs, candidates);
    // Of two equal candidates the earlier stays.
    let strength = |position: usize| (holdings[position].len(), Reverse(position));
    let is_dominated = |position: usize| {
        let held = &holdings[position];
        let dominates = |&other: &u32| {
            strength(other as usize) > strength(position)
                && held.iter().all(|need| holdings[other as usize].binary_search(need).is_ok())
        };
        held.first().is_some_and(|&rarest| has_time() && needs[rarest as usize].iter().any(dominates))
    };
    let is_dominated: Vec<_> = (0..candidates).map(is_dominated).collect();
    needs.iter_mut().for_each(|need| need.retain(|&position| !is_dominated[position as usize]));
}

/// By candidate: the needs that it meets, ascending.
fn transpose(needs: &[Need], candidates: usize) -> Vec<Vec<u32>> {
    let mut holdings = vec![Vec::new(); candidates];
    for (need, index) in needs.iter().zip(0..) {
        need.iter().for_each(|&position| holdings[position as usize].push(index));
    }
    holdings
}

/// Needs that share no candidate take a test each, so their number is a lower bound.
fn disjoint_needs(needs: &[Need], candidates: usize) -> usize {
    let mut is_used = vec![false; candidates];
    let mut count = 0;
    for need in needs {
        if !need.iter().any(|&position| is_used[position as usize]) {
            need.iter().for_each(|&position| is_used[position as usize] = true);
            count += 1;
        }
    }
    count
}
