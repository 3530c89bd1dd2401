//! The verdicts on what frameworks are about to run.

use crate::digests::digest;
use crate::ranking::{LAST, NEW};
use crate::{Fate, Jvm, Skipper, names};
use difa_protocol::{Answer, Candidate, ChoiceNotice, ChoiceQuestion, Rank, TestJvm};
use difa_runner::Chooser;
use std::time::Instant;

const SCRIPTED_GRADLE: &str = "Gradle's tests all ran, as it would have kept a run of some of them as the result of \
    all: give `gradle` or `./gradlew` itself as the command, and not a script that starts it";

impl Chooser for Skipper {
    fn hear(&mut self, jvm: usize, notice: ChoiceNotice) {
        match notice {
            ChoiceNotice::Introduction(introduction) => self.welcome(jvm, introduction),
            ChoiceNotice::MetAllOf(candidate) => {
                let module = self.jvms.get(&jvm).map(|jvm| jvm.introduction.module.clone());
                self.heard.wholly_met.extend(module.map(|module| (module, candidate)));
            }
            ChoiceNotice::ExecutionPassed(folder) => self.note_passed(&folder),
        }
    }

    fn answer(&mut self, jvm: usize, question: ChoiceQuestion) -> Answer {
        let is_free = !self.jvms.contains_key(&jvm);
        if !is_free {
            self.refresh(self.jvms[&jvm].ranking);
        }
        match question {
            ChoiceQuestion::Ranks(candidates) if is_free => Answer::Ranks(vec![Some(NEW); candidates.len()]),
            ChoiceQuestion::Ranks(candidates) => {
                let keeps_order = self.rankings[self.jvms[&jvm].ranking].keeps_order;
                let ranks = candidates.iter().map(|candidate| self.rank(jvm, candidate));
                Answer::Ranks(ranks.map(|rank| rank.map(|rank| if keeps_order { NEW } else { rank })).collect())
            }
            ChoiceQuestion::Admits(test) => Answer::Verdict(is_free || self.admits(jvm, &test)),
            ChoiceQuestion::HasWork(execution) => Answer::Verdict(self.has_work(execution)),
            ChoiceQuestion::HasSkipped(folder) => Answer::Verdict(self.heard.folders_with_skips.contains(&folder)),
        }
    }

    fn test_began(&mut self, jvm: usize, name: &str) {
        if self.heard.tests.get(name) != Some(&Fate::Admitted) {
            // It may be one of a whole that was let run.
            let is_wanted = |jvm: &Jvm| self.rankings[jvm.ranking].rank_of_test(name).is_some();
            let fate = if self.jvms.get(&jvm).is_some_and(is_wanted) { Fate::Admitted } else { Fate::Unasked };
            self.note(jvm, name, fate);
        }
        self.purse.pay(&self.known, name);
        self.heard.begun.push(name.to_owned());
        self.heard.running.insert(name.to_owned(), Instant::now());
    }

    fn test_ended(&mut self, jvm: usize, name: &str) {
        self.jvms.get_mut(&jvm).into_iter().for_each(|jvm| _ = jvm.over.insert(name.to_owned()));
        if let Some(began) = self.heard.running.remove(name) {
            self.purse.settle(name, began.elapsed());
        }
    }

    fn jvm_exits(&mut self, jvm: usize) {
        self.carry_coverage_of(jvm);
    }

    fn jvm_ended(&mut self, jvm: usize) {
        self.jvms.get_mut(&jvm).into_iter().for_each(|jvm| jvm.is_alive = false);
    }
}

impl Skipper {
    fn welcome(&mut self, jvm: usize, introduction: TestJvm) {
        // Maven's own JVM may run the tests of one module after another.
        self.jvms.remove(&jvm);
        if introduction.is_gradle_worker && !difa_project::starts_gradle(&self.command) {
            self.warnings.insert(SCRIPTED_GRADLE.into());
            return;
        }
        let ranking = self.plan_for(&introduction.description, introduction.plugin.as_deref());
        if let Some(execution) = self.execution_in(&introduction.folder) {
            execution.jvms.insert(ranking, introduction.description.clone());
        }
        self.jvms.insert(
            jvm,
            Jvm { introduction, ranking, is_alive: true, over: Default::default(), skipped: Default::default() },
        );
    }

    fn rank(&mut self, jvm: usize, candidate: &Candidate) -> Option<Rank> {
        if let Some(execution) = self.execution_in(&self.jvms[&jvm].introduction.folder.clone()) {
            execution.note_candidate(candidate);
        }
        let ranking = &self.rankings[self.jvms[&jvm].ranking];
        match candidate {
            Candidate::Class(class) => Some(ranking.rank_of_class(class)),
            Candidate::Test(test) => self.rank_test(jvm, test),
            Candidate::Disabled(stem) => {
                self.heard.gone.extend(names::of_method(&self.known.positions, stem).map(|(test, _)| test.clone()));
                None
            }
            Candidate::Invocations(stem) => {
                let stored = keys(names::of_method(&self.known.positions, stem));
                let is_whole = !stored.is_empty() && self.ledger.whole_methods.get(stem) == Some(&digest(&stored));
                let unknown = ranking.rank_of_unknown(stem).filter(|_| self.is_for_list || !is_whole);
                // Most often the store turns out to have them all.
                let unknown = unknown.map(|rank| if stored.is_empty() { rank } else { LAST });
                let named = names::of_method(&ranking.ranks, stem).map(|(_, &rank)| rank).min();
                let named = named.filter(|_| self.is_for_list || stored.is_empty());
                let rank = self.rank_group(jvm, stored, unknown.into_iter().chain(named).min());
                self.heard.entered.extend(rank.map(|_| stem.clone()));
                rank
            }
            Candidate::Whole(prefix) => {
                let stored = keys(names::starting_with(&self.known.positions, prefix));
                let named = names::starting_with(&ranking.ranks, prefix).map(|(_, &rank)| rank).min();
                let unknown = ranking.rank_of_unknown(prefix).or(named).filter(|_| stored.is_empty());
                self.rank_group(jvm, stored, unknown)
            }
        }
    }

    /// For tests that are known only once they run. If they do, the framework tells which of the stored ones are left.
    fn rank_group(&mut self, jvm: usize, stored: Vec<String>, of_unknown: Option<Rank>) -> Option<Rank> {
        let verdicts: Vec<_> = stored.iter().map(|test| self.verdict(jvm, test)).collect();
        let best = verdicts.iter().filter_map(|verdict| verdict.ok()).chain(of_unknown).min();
        if best.is_none() {
            for (test, fate) in stored.iter().zip(verdicts.into_iter().filter_map(Result::err)) {
                self.note(jvm, test, fate);
            }
        }
        best
    }

    fn rank_test(&mut self, jvm: usize, test: &str) -> Option<Rank> {
        let verdict = self.verdict(jvm, test);
        self.note(jvm, test, verdict.err().unwrap_or(Fate::Ranked));
        verdict.ok()
    }

    fn admits(&mut self, jvm: usize, test: &str) -> bool {
        let is_admitted = self.rank_test(jvm, test).is_some();
        if is_admitted {
            self.note(jvm, test, Fate::Admitted);
            self.purse.pay(&self.known, test);
        }
        is_admitted
    }

    /// The test's rank, or why it does not run.
    fn verdict(&mut self, jvm: usize, test: &str) -> Result<Rank, Fate> {
        let Jvm { ranking: number, ref over, .. } = self.jvms[&jvm];
        let (ranking, is_over) = (&self.rankings[number], |test: &str| over.contains(test));
        if ranking.refused.contains(test) {
            return Err(Fate::OverBudget);
        }
        let rank = ranking.rank_of_test(test).filter(|_| !ranking.is_released(test, &is_over));
        if let Some(cause) = ranking.gate.as_ref().and_then(|gate| gate.cause(test, &is_over)) {
            self.heard.causes.insert(test.to_owned(), cause.to_owned());
        }
        // A test that runs again, as in another execution, may already have its new profile.
        let has_run = self.heard.tests.get(test) == Some(&Fate::Admitted);
        let rank = rank.or(has_run.then_some(LAST)).ok_or(Fate::Unwanted)?;
        let is_new = rank == NEW || self.known.get(test).is_none();
        if self.reserve(number, test, rank, is_new) { Ok(rank) } else { Err(Fate::OverBudget) }
    }

    fn note(&mut self, jvm: usize, test: &str, fate: Fate) {
        let noted = self.heard.tests.entry(test.to_owned()).or_insert(fate);
        *noted = fate.max(*noted);
        let Some(Jvm { introduction, ranking, over, skipped, .. }) = self.jvms.get_mut(&jvm) else { return };
        let folder = introduction.folder.clone();
        if matches!(fate, Fate::Unwanted | Fate::OverBudget) {
            match fate {
                Fate::Unwanted => over.insert(test.to_owned()),
                _ => self.rankings[*ranking].refused.insert(test.to_owned()),
            };
            skipped.insert(test.to_owned());
            self.heard.folders_with_skips.insert(folder.clone());
        } else if fate >= Fate::Admitted {
            skipped.remove(test);
        }
        if let Some(execution) = self.execution_in(&folder) {
            let noted = execution.tests.entry(test.to_owned()).or_insert(fate);
            *noted = fate.max(*noted);
        }
    }
}

fn keys<'a, T: 'a>(entries: impl Iterator<Item = (&'a String, &'a T)>) -> Vec<String> {
    entries.map(|(name, _)| name.clone()).collect()
}
