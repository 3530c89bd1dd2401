//! The verdicts on what frameworks are about to run.

use crate::audit::Audit;
use crate::budgeting::Budgeting;
use crate::build_reports::carry_coverage;
use crate::context::Context;
use crate::digests::digest;
use crate::events::{Decision, Events};
use crate::executions::Executions;
use crate::ledger::Ledger;
use crate::names;
use crate::ranking::{LAST, NEW};
use crate::rankings::Rankings;
use difa_protocol::{Answer, Candidate, ChoiceNotice, ChoiceQuestion, Rank, TestJvm};
use difa_runner::Chooser;
use std::collections::{HashMap, HashSet};
use std::path::Path;

const SCRIPTED_GRADLE: &str = "Gradle's tests all ran, as it would have kept a run of some of them as the result of \
    all: give `gradle` or `./gradlew` itself as the command, and not a script that starts it";

pub struct Answers {
    pub context: Context,
    pub ledger: Ledger,
    pub rankings: Rankings,
    pub executions: Executions,
    pub events: Events,
    pub audit: Option<Audit>,
    budgeting: Budgeting,
    /// By the number of its connection, unless all its tests are to run.
    jvms: HashMap<usize, Jvm>,
}

struct Jvm {
    introduction: TestJvm,
    ranking: usize,
    is_alive: bool,
    /// The tests that it has run to their ends, or that were not wanted of it.
    over: HashSet<String>,
    /// Those that it was told to skip, and has not run.
    skipped: HashSet<String>,
}

impl Chooser for Answers {
    fn hear(&mut self, jvm: usize, notice: ChoiceNotice) {
        match notice {
            ChoiceNotice::Introduction(introduction) => self.welcome(jvm, introduction),
            ChoiceNotice::MetAllOf(candidate) => {
                let module = self.jvms.get(&jvm).map(|jvm| jvm.introduction.module.clone());
                self.events.wholly_met.extend(module.map(|module| (module, candidate)));
            }
            ChoiceNotice::ExecutionPassed(folder) => self.executions.note_passed(&folder),
        }
    }

    fn answer(&mut self, jvm: usize, question: ChoiceQuestion) -> Answer {
        let (is_free, is_audit) = (!self.jvms.contains_key(&jvm), self.context.is_audit);
        if !is_free {
            self.rankings.refresh(&self.context, &mut self.events, self.jvms[&jvm].ranking);
        }
        match question {
            ChoiceQuestion::Ranks(candidates) if is_free => Answer::Ranks(vec![Some(NEW); candidates.len()]),
            ChoiceQuestion::Ranks(candidates) => {
                let keeps_order = self.rankings.all[self.jvms[&jvm].ranking].keeps_order;
                let ranks = candidates.iter().map(|candidate| self.rank(jvm, candidate));
                let told = |rank: Option<Rank>| {
                    rank.map(|rank| if keeps_order { NEW } else { rank }).or(is_audit.then_some(NEW))
                };
                Answer::Ranks(ranks.map(told).collect())
            }
            ChoiceQuestion::Admits(test) => Answer::Verdict(is_free || self.admits(jvm, &test) || is_audit),
            ChoiceQuestion::HasWork(execution) => Answer::Verdict(self.has_work(execution) || is_audit),
            ChoiceQuestion::HasSkipped(folder) => {
                Answer::Verdict(!is_audit && self.events.folders_with_skips.contains(&folder))
            }
        }
    }

    fn test_began(&mut self, jvm: usize, name: &str) {
        if self.events.tests.get(name) != Some(&Decision::Admitted) {
            // It may be one of a whole that was let run.
            let is_wanted = |jvm: &Jvm| self.rankings.all[jvm.ranking].rank_of_test(name).is_some();
            let decision =
                if self.jvms.get(&jvm).is_some_and(is_wanted) { Decision::Admitted } else { Decision::Unasked };
            self.note(jvm, name, decision);
        }
        self.budgeting.test_began(&self.context, name);
        self.events.begun.push(name.to_owned());
        self.audit.iter_mut().for_each(|audit| audit.test_began(jvm, name));
    }

    fn test_ended(&mut self, jvm: usize, name: &str) {
        self.jvms.get_mut(&jvm).into_iter().for_each(|jvm| _ = jvm.over.insert(name.to_owned()));
        self.budgeting.test_ended(name);
        self.audit.iter_mut().for_each(|audit| audit.test_ended(jvm, name));
    }

    fn test_failed(&mut self, jvm: usize) {
        self.events.is_stopped |= self.context.stops_at_failure && self.jvms.contains_key(&jvm);
    }

    /// JaCoCo has written its own data by now, and the build has yet to read it.
    fn jvm_exits(&mut self, jvm: usize) {
        let Some(jvm) = self.jvms.get(&jvm).filter(|jvm| !jvm.skipped.is_empty()) else { return };
        let Some(present) = &self.rankings.all[jvm.ranking].present else { return };
        let Some(file) = difa_project::TestJvm::parse(&jvm.introduction.description).coverage_file() else { return };
        if let Err(error) = carry_coverage(&self.context, &self.events, jvm.skipped.iter(), present, &file) {
            self.events.warnings.insert(format!("{} lacks what the skipped tests cover: {error:#}", file.display()));
        }
    }

    fn jvm_ended(&mut self, jvm: usize) {
        self.jvms.get_mut(&jvm).into_iter().for_each(|jvm| jvm.is_alive = false);
        self.audit.iter_mut().for_each(|audit| audit.jvm_ended(jvm));
    }
}

impl Answers {
    pub fn new(context: Context) -> Self {
        let mut ledger = context.store.as_ref().map(Ledger::load).unwrap_or_default();
        let rankings = Rankings::new(&context);
        let mut budgeting = Budgeting::new(&context, ledger.unmet_by(context.command_digest));
        rankings.all.iter().enumerate().for_each(|ranking| budgeting.reserve_best(&context, ranking));
        let executions = Executions::new(std::mem::take(&mut ledger.proofs));
        let audit = context.is_audit.then(Audit::default);
        Self {
            context,
            ledger,
            rankings,
            executions,
            audit,
            budgeting,
            events: Events::default(),
            jvms: HashMap::new(),
        }
    }

    pub fn has_met_jvm(&self) -> bool {
        !self.jvms.is_empty()
    }

    fn has_work(&mut self, execution: difa_protocol::Execution) -> bool {
        let folder = execution.folder.clone();
        let spared = self.executions.begin(&self.context, &mut self.events, execution);
        self.audit.iter_mut().for_each(|audit| audit.note_execution(folder.clone(), spared.is_some()));
        self.budgeting.pass_over(spared.iter().flatten().map(|test| self.context.known.positions[test]));
        if self.events.is_stopped && spared.is_none() {
            self.put_off_unknown(&folder);
            return false;
        }
        spared.is_none()
    }

    /// For tests that are known only once they run, and that are wanted but not to run here and now.
    fn put_off_unknown(&mut self, folder: &Path) {
        self.events.has_cut_unknown |= self.events.is_stopped;
        self.events.folders_with_skips.insert(folder.to_owned());
        self.executions.findings_in(folder).into_iter().for_each(|findings| findings.has_put_off_group = true);
    }

    fn welcome(&mut self, jvm: usize, introduction: TestJvm) {
        // Maven's own JVM may run the tests of one module after another.
        self.jvms.remove(&jvm);
        if introduction.is_gradle_worker && !difa_project::starts_gradle(&self.context.command) {
            self.events.warnings.insert(SCRIPTED_GRADLE.into());
            return;
        }
        let (ranking, judged) = self.rankings.for_jvm(&self.context, &mut self.events, &introduction);
        if let Some(judged) = judged {
            self.budgeting.release(|ranking| !self.jvms.values().any(|jvm| jvm.is_alive && jvm.ranking == ranking));
            self.budgeting.keep_back_for_others(&self.context, &judged, &self.events.gone);
            self.budgeting.reserve_best(&self.context, (ranking, &self.rankings.all[ranking]));
        }
        if let Some(findings) = self.executions.findings_in(&introduction.folder) {
            findings.jvms.insert(ranking, introduction.description.clone());
        }
        self.audit.iter_mut().for_each(|audit| audit.jvm_began(jvm, &introduction.folder));
        self.jvms.insert(
            jvm,
            Jvm { introduction, ranking, is_alive: true, over: Default::default(), skipped: Default::default() },
        );
    }

    fn rank(&mut self, jvm: usize, candidate: &Candidate) -> Option<Rank> {
        if let Some(findings) = self.executions.findings_in(&self.jvms[&jvm].introduction.folder) {
            findings.note_candidate(candidate);
        }
        let ranking = &self.rankings.all[self.jvms[&jvm].ranking];
        match candidate {
            Candidate::Class(class) => Some(ranking.rank_of_class(class)),
            Candidate::Test(test) => self.rank_test(jvm, test),
            Candidate::Disabled(stem) => {
                self.events
                    .gone
                    .extend(names::of_method(&self.context.known.positions, stem).map(|(test, _)| test.clone()));
                None
            }
            Candidate::Invocations(stem) => {
                let stored = keys(names::of_method(&self.context.known.positions, stem));
                let is_whole =
                    !stored.is_empty() && self.ledger.whole_methods.contains(&(stem.clone(), digest(&stored)));
                let unknown = ranking.rank_of_unknown(stem).filter(|_| !self.context.is_gate() || !is_whole);
                // Most often the store turns out to have them all.
                let unknown = unknown.map(|rank| if stored.is_empty() { rank } else { LAST });
                let named = names::of_method(&ranking.ranks, stem).map(|(_, &rank)| rank).min();
                let named = named.filter(|_| !self.context.is_gate() || stored.is_empty());
                let rank = self.rank_group(jvm, stem, stored, unknown.into_iter().chain(named).min());
                self.audit.iter_mut().filter(|_| rank.is_none()).for_each(|audit| audit.note_skipped_method(stem));
                self.events.entered.extend((rank.is_some() || self.context.is_audit).then(|| stem.clone()));
                rank
            }
            Candidate::Whole(prefix) => {
                let stored = keys(names::starting_with(&self.context.known.positions, prefix));
                let named = names::starting_with(&ranking.ranks, prefix).map(|(_, &rank)| rank).min();
                let unknown = ranking.rank_of_unknown(prefix).or(named).filter(|_| stored.is_empty());
                let rank = self.rank_group(jvm, prefix, stored, unknown);
                self.audit.iter_mut().filter(|_| rank.is_none()).for_each(|audit| audit.note_skipped_whole(prefix));
                rank
            }
        }
    }

    /// For tests that are known only once they run. If they do, the framework tells which of the stored ones are left.
    fn rank_group(
        &mut self,
        jvm: usize,
        name: &str,
        stored: Vec<String>,
        mut of_unknown: Option<Rank>,
    ) -> Option<Rank> {
        let Jvm { ranking, introduction, .. } = &self.jvms[&jvm];
        let is_put_off = self.events.is_stopped || self.rankings.all[*ranking].is_elsewhere(name);
        if of_unknown.take_if(|_| is_put_off).is_some() {
            self.put_off_unknown(&introduction.folder.clone());
        }
        let verdicts: Vec<_> = stored.iter().map(|test| self.verdict(jvm, test)).collect();
        let best = verdicts.iter().filter_map(|verdict| verdict.ok()).chain(of_unknown).min();
        if best.is_none() {
            for (test, decision) in stored.iter().zip(verdicts.into_iter().filter_map(Result::err)) {
                self.note(jvm, test, decision);
            }
        }
        best
    }

    fn rank_test(&mut self, jvm: usize, test: &str) -> Option<Rank> {
        let verdict = self.verdict(jvm, test);
        self.note(jvm, test, verdict.err().unwrap_or(Decision::Ranked));
        self.audit.iter_mut().for_each(|audit| audit.note_test(test, verdict.is_ok()));
        verdict.ok()
    }

    fn admits(&mut self, jvm: usize, test: &str) -> bool {
        let is_admitted = self.rank_test(jvm, test).is_some();
        if is_admitted {
            self.note(jvm, test, Decision::Admitted);
            self.budgeting.test_admitted(&self.context, test);
        }
        is_admitted
    }

    /// The test's rank, or why it does not run.
    fn verdict(&mut self, jvm: usize, test: &str) -> Result<Rank, Decision> {
        let Jvm { ranking: number, ref over, .. } = self.jvms[&jvm];
        let (ranking, is_over) = (&self.rankings.all[number], |test: &str| over.contains(test));
        if ranking.refused.contains(test) {
            return Err(Decision::OverBudget);
        }
        let rank = ranking.rank_of_test(test).filter(|_| !ranking.is_released(test, &is_over));
        if let Some(cause) = ranking.gate.as_ref().and_then(|gate| gate.cause(test, &is_over)) {
            self.events.causes.insert(test.to_owned(), cause.to_owned());
        }
        // A test that runs again, as in another execution, may already have its new profile.
        let has_run = self.events.tests.get(test) == Some(&Decision::Admitted);
        let rank = rank.or(has_run.then_some(LAST)).ok_or(Decision::Unwanted)?;
        if !has_run && ranking.is_elsewhere(test) {
            return Err(Decision::InOtherShard);
        }
        // A build tool may try the failed test again.
        if !has_run && self.events.is_stopped {
            return Err(Decision::AfterFailure);
        }
        let is_new = rank == NEW || self.context.known.get(test).is_none();
        let fits = self.budgeting.reserve(&self.context, (number, ranking), test, rank, is_new);
        if fits { Ok(rank) } else { Err(Decision::OverBudget) }
    }

    fn note(&mut self, jvm: usize, test: &str, decision: Decision) {
        decision.note_in(&mut self.events.tests, test);
        let Some(Jvm { introduction, ranking, over, skipped, .. }) = self.jvms.get_mut(&jvm) else { return };
        let folder = introduction.folder.clone();
        if decision.is_skip() {
            match decision {
                Decision::Unwanted => _ = over.insert(test.to_owned()),
                Decision::OverBudget => _ = self.rankings.all[*ranking].refused.insert(test.to_owned()),
                _ => {}
            }
            // Its own shard reports what it covers now.
            skipped.extend((decision != Decision::InOtherShard).then(|| test.to_owned()));
            self.events.folders_with_skips.insert(folder.clone());
        } else if decision >= Decision::Admitted {
            skipped.remove(test);
        }
        if let Some(findings) = self.executions.findings_in(&folder) {
            decision.note_in(&mut findings.tests, test);
        }
    }
}

fn keys<'a, T: 'a>(entries: impl Iterator<Item = (&'a String, &'a T)>) -> Vec<String> {
    entries.map(|(name, _)| name.clone()).collect()
}
