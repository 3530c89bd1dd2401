//! Which tests count as failing, and which as passing.

use difa_model::{Outcome, ProfileType, ProfileTypes, TestHeader, counted, one_line};
use difa_store::{State, StoredTest};

/// Each failing test's slices are held at once, and more would hardly move a ranking.
const MAX_FAILING: usize = 100;

pub struct Verdicts<'t> {
    pub(crate) failing: Vec<&'t TestHeader>,
    pub(crate) passing: Vec<&'t TestHeader>,
    pub(crate) notes: Vec<String>,
}

impl<'t> Verdicts<'t> {
    /// As the tests ended.
    pub fn stored(tests: &'t [StoredTest]) -> Self {
        Self::given(tests, &[], &[])
    }

    /// `has_failed` is by test, and overrules outcomes. If it names a failure, the stored failures are left out.
    /// The tests in `only`, if there are any, count as failing, and all other failures are left out.
    pub fn given(tests: &'t [StoredTest], has_failed: &[Option<bool>], only: &[usize]) -> Self {
        let names_failures = has_failed.contains(&Some(true));
        let mut verdicts = Self { failing: Vec::new(), passing: Vec::new(), notes: Vec::new() };
        let mut stale = 0;
        for (position, StoredTest { header, state }) in tests.iter().enumerate() {
            let stored = match header.outcome {
                Outcome::Pass => Some(false),
                Outcome::Unknown => (*state == State::Ok).then_some(false),
                _ => (!names_failures).then_some(true),
            };
            let verdict =
                has_failed.get(position).copied().flatten().or(stored).filter(|&fails| !fails || only.is_empty());
            match (only.contains(&position).then_some(true).or(verdict), state) {
                (Some(true), State::Ok) => verdicts.failing.push(header),
                (Some(true), State::Stale(why) | State::Incomplete(why)) => {
                    verdicts.notes.push(format!("`{}` is {}: {}", one_line(&header.name), state.name(), one_line(why)));
                    verdicts.failing.push(header);
                }
                (Some(false), State::Stale(_)) => stale += 1,
                (Some(false), _) => verdicts.passing.push(header),
                (None, _) => {}
            }
        }
        if verdicts.notes.len() > 3 {
            verdicts.notes = vec![format!(
                "{} failing tests are stale or incomplete: see `difa-profile list`",
                verdicts.notes.len()
            )];
        }
        if stale > 0 {
            let tests = counted(stale, "passing test");
            verdicts
                .notes
                .push(format!("left out {tests} that ran code which has since changed: record the suite again"));
        }
        verdicts.keep_comparable();
        verdicts
    }

    pub fn has_failures(&self) -> bool {
        !self.failing.is_empty()
    }

    /// The names of the failing tests that a ranking would read.
    pub fn into_explained(mut self) -> impl Iterator<Item = &'t str> {
        self.limit_failing();
        self.failing.into_iter().map(|header| header.name.as_str())
    }

    /// Imported and recorded tests have no feature in common.
    fn keep_comparable(&mut self) {
        let is_recorded = |header: &&TestHeader| !header.types.intersection(ProfileTypes::collectable()).is_empty();
        if self.failing.iter().any(is_recorded) {
            [&mut self.failing, &mut self.passing].into_iter().for_each(|tests| tests.retain(is_recorded));
        } else {
            self.passing.retain(|header| header.types.contains(ProfileType::Imported));
        }
    }

    pub(crate) fn limit_failing(&mut self) {
        let all = self.failing.len();
        if all > MAX_FAILING {
            self.failing = (0..MAX_FAILING).map(|at| self.failing[at * all / MAX_FAILING]).collect();
            self.notes
                .push(format!("only {MAX_FAILING} of the {all} failing tests are explained: name others with --test"));
        }
    }
}
