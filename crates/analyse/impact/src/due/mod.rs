//! The tests that are due after a change, likeliest to fail first.

mod explanation;
mod gate;
mod judge;
mod observed;
mod proof;
mod ranking;
mod readers;
mod sharing;

pub use explanation::{Difference, Explanation, changes_by_jvm, explain};
pub use gate::Gate;
pub use proof::{Given, Proof};
pub use ranking::Evidence;
pub use sharing::{NeededWrite, needed_writes, needs_of_all};

use crate::Present;
use crate::differences::layers::Layers;
use crate::differences::membership;
use crate::reason::Reason;
use crate::world::present::Kind;
use anyhow::Result;
use difa_model::{ProfileType, ProfileTypes, TestHeader};
use difa_store::Store;
use judge::{Question, Verdict};
use rayon::prelude::*;
use sharing::Reasons;
use std::collections::{BTreeMap, BTreeSet};
use xxhash_rust::xxh3::xxh3_64;

/// The cheapest types that tell whether a test came to a change within a method.
pub fn affected_types() -> ProfileTypes {
    ProfileTypes::from(ProfileType::Bb).union(ProfileType::Bbe.into())
}

/// Known tests are positions in the list that was given.
#[derive(Default)]
pub struct Due {
    /// Best first.
    pub tests: Vec<DueTest>,
    /// For those of `tests` that the store lacks, in their order: what a build tool needs to select them, and the
    /// median duration.
    pub new_tests: Vec<TestHeader>,
    /// What the known tests were ranked by, for the study that fits the weights.
    pub evidence: Vec<(usize, Evidence)>,
    /// The build no longer has them. They are not among `tests`.
    pub removed: Vec<usize>,
    /// All, or those that the asking JVM could run. The others are in no list.
    pub judged: Vec<usize>,
    /// How many tests were recorded without their inputs, so that only their code was compared.
    pub without_inputs: usize,
    /// For a caller that runs the tests. It lets go of those that the first to run show to be out of reach.
    pub gate: Gate,
    pub changed_classes: usize,
    /// How many known tests came to code that has been edited since.
    pub at_edited_code: usize,
    /// Profiled classes of packages that the build lacks altogether, such as traced dependencies.
    pub uncompared_classes: Vec<String>,
}

pub struct DueTest {
    pub name: String,
    /// `None` for a new test.
    pub known: Option<usize>,
    pub reason: String,
    /// The change behind the reason, in the same few words for all the tests that it selects.
    pub cause: String,
}

impl Due {
    /// With how many tests each selects, most first.
    pub fn commonest_causes(&self) -> Vec<(&str, usize)> {
        let mut counts = BTreeMap::<&str, usize>::new();
        self.tests.iter().for_each(|test| *counts.entry(&test.cause).or_default() += 1);
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counts
    }
}

/// The tests that are new, that failed last time, or that a change since their own profile can affect.
pub fn due(store: &Store, headers: &[&TestHeader], present: &Present) -> Result<Due> {
    let layers = Layers::read(store, headers, present)?;
    let comparisons = layers.compare(store)?;
    let Some(first) = comparisons.first() else { return Ok(Due::default()) };
    let jvms = || comparisons.iter().flat_map(|comparison| comparison.jvms.iter().map(move |jvm| (comparison, jvm)));
    let removed: BTreeSet<_> = jvms().flat_map(|(it, jvm)| membership::removed_tests(it, headers, jvm)).collect();
    let judge = |comparison| {
        let question = Question { store, headers, comparison };
        let verdicts = comparison.jvms.par_iter().map(|jvm| question.judge(jvm)).collect::<Result<Vec<_>>>()?;
        Ok(verdicts.into_iter().flatten().filter(|verdict| !removed.contains(&verdict.test)).collect())
    };
    let verdicts: Vec<Vec<_>> = comparisons.iter().map(judge).collect::<Result<_>>()?;
    let mut new_tests = membership::new_tests(first, headers);
    let mut durations: Vec<_> = headers.iter().map(|header| header.duration).collect();
    let median = *durations.select_nth_unstable(headers.len() / 2).1;
    new_tests.iter_mut().for_each(|header| header.duration = median);
    let changed = comparisons.iter().flat_map(|it| it.changes.keys().map(|&class| &it.old.get(class).info.name));
    let may_run_any = present.kind != Kind::OfCommand { may_have_new_tests: false };
    let (gate, foreseen) = Gate::new(store, headers, (&comparisons, &verdicts), (&new_tests, &removed), may_run_any)?;
    let verdicts = one_for_each_test(verdicts);
    Ok(Due {
        tests: in_order(headers, &verdicts, &new_tests, foreseen, &gate),
        gate,
        at_edited_code: verdicts.iter().filter(|verdict| !verdict.reached.is_empty()).count(),
        evidence: verdicts.into_iter().map(|verdict| (verdict.test, verdict.evidence)).collect(),
        new_tests,
        removed: removed.into_iter().collect(),
        judged: layers.own_jvms().flat_map(|jvm| &jvm.tests).copied().collect(),
        without_inputs: (layers.own_jvms())
            .filter(|jvm| jvm.surroundings.is_none() && jvm.flaw.is_none())
            .map(|jvm| jvm.tests.len())
            .sum(),
        changed_classes: BTreeSet::from_iter(changed).len(),
        uncompared_classes: first.uncompared.iter().cloned().collect(),
    })
}

/// The first that has come to changed code, or else the first.
fn one_for_each_test(verdicts: Vec<Vec<Verdict>>) -> Vec<Verdict> {
    let mut all: Vec<_> = verdicts.into_iter().flatten().collect();
    all.sort_by_key(|verdict| (verdict.test, verdict.reached.is_empty()));
    all.dedup_by_key(|verdict| verdict.test);
    all
}

/// Last time's failures, each after the tests that it needs; then the new tests, of which nothing is known; then those
/// that come to a change, and last those that are due for what others leave or need.
fn in_order(
    headers: &[&TestHeader],
    verdicts: &[Verdict],
    new_tests: &[TestHeader],
    mut due: Reasons,
    gate: &Gate,
) -> Vec<DueTest> {
    // A hash orders equals as a shuffle would, and alike in every run.
    let shuffled = |test: usize| xxh3_64(headers[test].name.as_bytes());
    let evidence: Vec<_> = verdicts.iter().map(|it| (&it.evidence, shuffled(it.test))).collect();
    let ranked = ranking::rank(&evidence).into_iter().map(|index| verdicts[index].test);
    let (failed, mut others): (Vec<_>, Vec<_>) = ranked.partition(|&test| headers[test].outcome.is_failure());
    let mut rest = Vec::from_iter(due.keys().copied());
    rest.sort_by_key(|&test| shuffled(test));
    others.extend(rest);

    let mut known = |test: usize| {
        let Reason { cause, text } = due.remove(&test)?;
        Some(DueTest { name: headers[test].name.clone(), known: Some(test), reason: text, cause })
    };
    let with_writers = |test: usize| gate.writers_for(test).chain([test]);
    let mut tests: Vec<_> = failed.into_iter().flat_map(with_writers).filter_map(&mut known).collect();
    let new = |it: &TestHeader| DueTest {
        name: it.name.clone(),
        known: None,
        reason: "it is new".into(),
        cause: "it is new".into(),
    };
    tests.extend(new_tests.iter().map(new));
    tests.extend(others.into_iter().filter_map(known));
    tests
}
