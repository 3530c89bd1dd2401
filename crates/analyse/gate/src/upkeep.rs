//! What a run that skips tests changes in the store, beyond the tests that it records.

use crate::digests::digest;
use crate::ended::EndedRun;
use crate::events::Decision;
use crate::ledger::Ledger;
use crate::names;
use crate::shard_plan::ShardPlan;
use anyhow::Result;
use difa_impact::Gate;
use difa_model::Divergence;
use difa_protocol::Candidate;
use difa_runner::Ending;
use difa_store::Store;
use std::collections::BTreeSet;

/// Returns how many tests it forgot.
pub fn update(run: &EndedRun, store: &Store, ledger: &mut Ledger) -> Result<usize> {
    let EndedRun { context, events, report, .. } = run;
    let gone = if !context.is_gate() || !report.is_whole() { BTreeSet::new() } else { gone_tests(run) };
    gone.iter().try_for_each(|test| store.remove_test(test))?;
    note_whole_methods(run, &gone, ledger);
    if context.shard.is_some() {
        let recordings = gone.iter().filter_map(|test| Some((test.clone(), context.known.get(test)?.recorded_at)));
        ledger.forgotten.extend(recordings);
    } else {
        ledger.forgotten.clear();
        ShardPlan::drop_from(store);
    }
    if report.is_whole() && matches!(report.ending, Ending::Exited(0) | Ending::ItemsDone) {
        let unmet = context.known.positions.keys().filter(|test| !events.tests.contains_key(*test));
        ledger.set_unmet(context.command_digest, unmet.filter(|test| !gone.contains(*test)).cloned().collect());
        if context.shard.is_none() && !events.tests.values().any(|decision| decision.is_skip()) {
            ledger.set_full_run(context.command_digest, context.began.elapsed());
        }
    }
    settle_divergences(run, store, &gone)?;
    Ok(gone.len())
}

fn note_whole_methods(run: &EndedRun, gone: &BTreeSet<String>, ledger: &mut Ledger) {
    let EndedRun { context, events, report, .. } = run;

    let is_stored =
        |test: &String| report.recorded.contains_key(test) || context.known.get(test).is_some() && !gone.contains(test);
    let finished: BTreeSet<_> = (events.wholly_met.iter())
        .filter_map(|(_, candidate)| if let Candidate::Invocations(stem) = candidate { Some(stem) } else { None })
        .collect();
    let invocations = |stem: &str| {
        let known =
            names::of_method(&context.known.positions, stem).map(|it| it.0).filter(|test| !gone.contains(*test));
        let all: BTreeSet<_> = known.chain(names::of_method(&report.recorded, stem).map(|it| it.0)).collect();
        Vec::from_iter(all.into_iter().cloned())
    };
    // An entry that the store's tests no longer bear out says nothing.
    ledger.whole_methods.retain(|(stem, tests)| !events.entered.contains(stem) && digest(&invocations(stem)) == *tests);
    for stem in &events.entered {
        let is_whole = report.is_whole()
            && finished.contains(stem)
            && names::of_method(&events.tests, stem).all(|(test, _)| is_stored(test));
        ledger.whole_methods.extend(is_whole.then(|| (stem.clone(), digest(&invocations(stem)))));
    }
}

/// A test that a filter hid, or whose module did not run, is never among them.
fn gone_tests(run: &EndedRun) -> BTreeSet<String> {
    let EndedRun { context, events, report, .. } = run;
    let stored = &context.known.positions;
    let mut unmet = events.gone.clone();
    let mut classes = BTreeSet::new();
    for (module, candidate) in &events.wholly_met {
        match candidate {
            Candidate::Invocations(stem) => unmet.extend(names::of_method(stored, stem).map(|it| it.0.clone())),
            Candidate::Whole(prefix) => unmet.extend(names::starting_with(stored, prefix).map(|it| it.0.clone())),
            Candidate::Class(class) => drop(classes.insert((module.as_deref(), Some(class.as_str())))),
            Candidate::Test(_) | Candidate::Disabled(_) => {}
        }
    }
    let is_build = difa_project::starts_build(&context.command) && !events.tests.is_empty();
    for test in &context.known.headers {
        let module = test.identity.module();
        let has_lost_module = is_build && module.is_some_and(|module| !context.root.join(module).is_dir());
        if has_lost_module || classes.contains(&(module, test.identity.class())) {
            unmet.insert(test.name.clone());
        }
    }
    unmet.retain(|test| !events.tests.contains_key(test));
    // Its framework has skipped it, so its profile and outcome are of the past. It is new once it runs again.
    let is_skipped = |test: &&String| stored.contains_key(*test) && !run.has_run(test);
    let admitted = events.tests.iter().filter(|(_, decision)| **decision >= Decision::Admitted).map(|(test, _)| test);
    unmet.extend(admitted.filter(is_skipped).filter(|_| report.class_matched).cloned());
    unmet
}

/// A reader of what has diverged has run by now, or came before it, or else must stay due on its own account.
fn settle_divergences(run: &EndedRun, store: &Store, gone: &BTreeSet<String>) -> Result<()> {
    let EndedRun { context, events, report, rankings, .. } = run;
    if !context.is_gate() || !report.is_whole() {
        return Ok(());
    }

    let is_met = |test: &str| gone.contains(test) || events.tests.get(test).is_some_and(|it| !it.is_put_off());
    let gates = || rankings.iter().filter_map(|ranking| ranking.gate.as_ref());
    for (test, reason) in gates().flat_map(Gate::outdated).filter(|(test, _)| !is_met(test)) {
        store.update_header(test, |header| header.doubt = Some(reason.to_owned()))?;
    }
    // No JVM of this run could speak for these. Failsafe's tests never share a JVM with Surefire's.
    let others =
        context.known.headers.iter().filter(|it| !is_met(&it.name) && !gates().any(|gate| gate.knows(&it.name)));
    let open: BTreeSet<_> = others.map(|test| (test.identity.module(), test.identity.plugin.is_some())).collect();
    let is_settled = |it: &Divergence| !open.contains(&(it.module.as_deref(), false));
    Ok(store.remove_divergences(|divergence| divergence.map_or(open.is_empty(), is_settled))?)
}
