//! Holds a step against its earlier recording.
//!
//! The two JVMs may have run other tests before it, so what the step itself changed may differ for no reason: it may
//! now fill a cache that it found filled. What must agree is the state that it leaves, in the places that either changed.

use difa_model::{Actor, Change, Checksum, Shared, Step};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The values that places have had in one JVM.
#[derive(Default)]
pub struct History(FxHashMap<Shared, FxHashMap<Checksum, Values>>);

struct Values {
    first: Checksum,
    /// Each with the position of the step that left it.
    later: Vec<(usize, Checksum)>,
}

impl History {
    pub fn add(&mut self, position: usize, step: &Step) {
        for (target, changes) in &step.writes {
            let places = self.0.entry(target.clone()).or_default();
            for change in changes {
                let values = places.entry(change.place).or_insert(Values { first: change.before, later: Vec::new() });
                values.later.push((position, change.after));
            }
        }
    }

    fn values(&self, target: &Shared, place: Checksum) -> Option<&Values> {
        self.0.get(target)?.get(&place)
    }
}

impl Values {
    fn after(&self, position: usize) -> Checksum {
        self.later[..self.later.partition_point(|it| it.0 <= position)].last().map_or(self.first, |it| it.1)
    }
}

#[derive(Default)]
pub struct EarlierSteps {
    steps: Vec<Step>,
    history: History,
    /// Of each actor's last step.
    positions: FxHashMap<Actor, usize>,
}

impl EarlierSteps {
    pub fn new(steps: Vec<Step>) -> Self {
        let mut history = History::default();
        steps.iter().enumerate().for_each(|(position, step)| history.add(position, step));
        let positions = steps.iter().enumerate().map(|(position, step)| (step.actor.clone(), position)).collect();
        Self { steps, history, positions }
    }

    /// What `step` has left otherwise than then. `now` has it and all before it. A set-up goes by the `test` that it served.
    pub fn differences(&self, step: &Step, test: &str, now: &History) -> BTreeSet<(Shared, Option<u16>)> {
        // What a set-up leaves for its own tests may come in several steps. Its end shows whether anything is missing.
        let is_final = matches!(step.actor, Actor::Test(_) | Actor::AfterTests(_));
        let own = self.positions.get(&step.actor).copied().filter(|_| is_final);
        let position = own.or_else(|| self.positions.get(&Actor::Test(test.into())).copied());
        let recorded: FxHashMap<_, _> = own.into_iter().flat_map(|own| changes(&self.steps[own])).map(keyed).collect();
        let is_as_then = |(target, change): &(&Shared, &Change)| {
            let then = self.history.values(target, change.place);
            let by_like_setup = |&(at, value): &(usize, Checksum)| {
                !is_final
                    && value == change.after
                    && [&step.actor, &Actor::SharedSetup].contains(&&self.steps[at].actor)
            };
            // A counter has other values when tests are skipped, and makes the same steps.
            let step_of = |change: &Change| change.after.wrapping_sub(change.before);
            let untouched = now.values(target, change.place).map(|values| values.first);
            position.is_some_and(|at| then.map(|values| values.after(at)).or(untouched) == Some(change.after))
                || recorded.get(&(*target, change.place)).is_some_and(|old| step_of(old) == step_of(change))
                || then.is_some_and(|values| values.later.iter().any(by_like_setup))
        };
        let made: FxHashMap<_, _> = changes(step).map(keyed).collect();
        let is_missing = |(target, old): &(&Shared, &Change)| {
            let untouched = self.history.values(target, old.place).map(|values| values.first);
            let value = now.values(target, old.place).map(|values| values.after(usize::MAX)).or(untouched);
            !made.contains_key(&(*target, old.place)) && value != Some(old.after)
        };
        let missing = recorded.iter().map(|(&(target, _), &change)| (target, change)).filter(is_missing);
        changes(step).filter(|it| !is_as_then(it)).chain(missing).map(|(it, change)| (it.clone(), change.key)).collect()
    }
}

fn changes(step: &Step) -> impl Iterator<Item = (&Shared, &Change)> {
    step.writes.iter().flat_map(|(target, changes)| changes.iter().map(move |change| (target, change)))
}

fn keyed<'a>((target, change): (&'a Shared, &'a Change)) -> ((&'a Shared, Checksum), &'a Change) {
    ((target, change.place), change)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step is a test's name, and its changes as place, before and after.
    type Written<'a> = &'a [(&'a str, &'a [(u64, u64, u64)])];

    fn steps(written: Written) -> Vec<Step> {
        let step = |&(name, changes): &(&str, &[(u64, u64, u64)])| {
            let changes = changes.iter().map(|&(place, before, after)| Change { place, before, after, key: None });
            let writes = vec![(Shared::Database, changes.collect())];
            Step { actor: Actor::Test(name.into()), writes, uses: Vec::new(), keys: None }
        };
        written.iter().map(step).collect()
    }

    fn last_differs(then: Written, now: Written) -> bool {
        let (now, mut history) = (steps(now), History::default());
        now.iter().enumerate().for_each(|(position, step)| history.add(position, step));
        !EarlierSteps::new(steps(then)).differences(now.last().unwrap(), "", &history).is_empty()
    }

    #[test]
    fn skipping_other_tests_is_no_difference() {
        assert!(!last_differs(&[("a", &[(1, 0, 7)]), ("b", &[])], &[("b", &[(1, 0, 7)])]));
        assert!(!last_differs(&[("b", &[(1, 0, 7)])], &[("a", &[(1, 0, 7)]), ("b", &[])]));
        assert!(!last_differs(&[("a", &[(1, 0, 3)]), ("b", &[(1, 3, 5)])], &[("b", &[(1, 0, 2)])]));
        assert!(!last_differs(&[("a", &[(1, 4, 9)]), ("b", &[(1, 9, 4)])], &[("b", &[])]));
    }

    #[test]
    fn another_value_a_new_write_and_a_lost_one_are_differences() {
        assert!(last_differs(&[("a", &[(1, 0, 7)])], &[("a", &[(1, 0, 8)])]));
        assert!(last_differs(&[("a", &[]), ("b", &[(1, 0, 7)])], &[("a", &[(1, 0, 7)])]));
        assert!(last_differs(&[("a", &[(1, 0, 7)])], &[("a", &[])]));
        assert!(last_differs(&[], &[("new", &[(1, 0, 7)])]));
    }
}
