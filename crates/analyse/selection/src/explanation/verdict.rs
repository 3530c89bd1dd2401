//! Why each test is kept or dropped.

use crate::explanation::stand_ins::KeptFeatures;
use crate::explanation::wording::{listed, type_title};
use crate::explanation::{Excerpt, Parts, Reach, StandIn};
use crate::suite::{Failures, Selection, SelectionPlan, Suite, Technique};
use crate::techniques::Budget;
use difa_features::Presence;
use difa_model::{ProfileTypes, counted};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// With its place in the selection, from 1.
    Kept(usize),
    Given,
    Dropped,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kept(_) => "kept",
            Self::Given => "given",
            Self::Dropped => "dropped",
        }
    }
}

pub struct Verdict {
    pub status: Status,
    /// In one line.
    pub reason: String,
    /// A sentence on what made the selection take or leave it.
    pub cause: String,
    /// Sentences on what makes it risky to trust the verdict.
    pub cautions: Vec<String>,
    /// How many merged features it has.
    pub features: u64,
    /// How many of those no other kept or given test has.
    pub lost_features: u64,
    /// For a dropped test: kept and given ones that have all its other features.
    pub stand_ins: Vec<StandIn>,
    /// What it is the first to reach if it is kept, and otherwise what no other kept or given test reaches.
    pub code: Parts,
}

pub struct Explanation<'a> {
    pub(crate) suite: &'a Suite,
    pub reach: &'a Reach,
    plan: &'a SelectionPlan,
    selection: &'a Selection,
    presence: &'a Presence,
    kept_features: KeptFeatures<'a>,
    /// By kept test: its place from 0, what it is the first to reach, and that in words.
    firsts: FxHashMap<usize, (usize, (Parts, Option<String>))>,
    /// By part: how many tests reach it, and how many kept or given ones whose profiles are reliable.
    frequencies: Vec<u32>,
    kept_frequencies: Vec<u32>,
    /// What only one test reaches.
    sole: Parts,
    kept_seconds: f64,
}

/// For each chosen test, the technique's reason and the code that the test adds. Only what `reach` has read is named.
pub fn kept_reasons(suite: &Suite, selection: &Selection, reach: &Reach) -> Vec<String> {
    let reason = |(choice, (_, code)): (_, (Parts, Option<String>))| match code {
        Some(code) => format!("{}; {code}", suite.explain(choice)),
        None => suite.explain(choice),
    };
    selection.chosen.iter().zip(firsts(selection, reach)).map(reason).collect()
}

/// For each chosen test, what no test before it reaches, and words for its code.
fn firsts<'a>(selection: &'a Selection, reach: &'a Reach) -> impl Iterator<Item = (Parts, Option<String>)> + 'a {
    let frequencies = reach.frequencies(selection.settled());
    let mut reached = selection.given.iter().fold(Parts::new(), |reached, &test| reached | reach.parts(test));
    selection.chosen.iter().map(move |choice| {
        let parts = reach.parts(choice.test);
        let new = parts - &reached;
        reached |= &new;
        let rarest = || {
            let fewest = parts.iter().map(|part| frequencies[part as usize]).min()?;
            let rarest = parts.iter().filter(|&part| frequencies[part as usize] == fewest).collect();
            let (rarest, others) = (reach.phrase(&rarest, &frequencies)?, counted(fewest - 1, "other kept test"));
            Some(format!("reaches no new code; its rarest is {rarest}, shared with {others}"))
        };
        let words = reach.phrase(&new, &frequencies).map(|new| format!("first to reach {new}")).or_else(rarest);
        (new, words)
    })
}

impl<'a> Explanation<'a> {
    /// `reach` must have every test.
    pub fn new(
        suite: &'a Suite,
        plan: &'a SelectionPlan,
        selection: &'a Selection,
        presence: &'a Presence,
        reach: &'a Reach,
    ) -> Self {
        if presence.is_sample() {
            suite.listener.note("stand-ins and counts of lost features rest on a sample; lost lines are exact");
        }
        let chosen = || selection.chosen.iter().map(|choice| choice.test);
        let standing_in: Vec<_> = selection.settled().filter(|&test| suite.is_reliable(test)).collect();
        let frequencies = reach.frequencies(0..suite.tests.len());
        Self {
            kept_features: KeptFeatures::new(presence, &standing_in),
            firsts: chosen().zip(firsts(selection, reach).enumerate()).collect(),
            sole: reach.sole_parts(&frequencies),
            frequencies,
            kept_frequencies: reach.frequencies(standing_in),
            kept_seconds: chosen().map(|test| suite.tests[test].header.duration.as_secs_f64()).sum(),
            suite,
            reach,
            plan,
            selection,
            presence,
        }
    }

    /// Whether the counts of features are those of a sample.
    pub fn is_sample(&self) -> bool {
        self.presence.is_sample()
    }

    pub fn status(&self, test: usize) -> Status {
        match self.firsts.get(&test) {
            Some((place, _)) => Status::Kept(place + 1),
            None if self.selection.given.binary_search(&test).is_ok() => Status::Given,
            None => Status::Dropped,
        }
    }

    pub fn verdict(&self, test: usize) -> Verdict {
        let status = self.status(test);
        let (lost_features, lost_types) = self.kept_features.held_by(test, self.own_share(test));
        let mut verdict = Verdict {
            status,
            reason: "given as already audited".into(),
            cause: "It counts as covered, and the command does not run it.".into(),
            cautions: self.cautions(test, status),
            features: self.kept_features.total(test),
            lost_features,
            stand_ins: Vec::new(),
            code: self.lost_code(test),
        };
        if let Some((place, (code, words))) = self.firsts.get(&test) {
            let technique = self.suite.explain(&self.selection.chosen[*place]);
            verdict.cause = format!("Why it was chosen: {technique}.");
            // Such a test is not kept for its code.
            let words = match words {
                Some(words) if self.takes_precedence(test) => Some(format!("{technique}; {words}")),
                words => words.clone(),
            };
            (verdict.code, verdict.reason) = (code.clone(), words.unwrap_or(technique));
        } else if status == Status::Dropped {
            verdict.stand_ins = self.kept_features.stand_ins(test);
            (verdict.reason, verdict.cause) = (self.loss(test, &verdict, lost_types), self.why_dropped(test, &verdict));
        }
        verdict
    }

    /// What a test reaches, and no other that is kept or given.
    pub fn lost_code(&self, test: usize) -> Parts {
        let holders = self.own_share(test);
        self.reach.parts(test).iter().filter(|&part| self.kept_frequencies[part as usize] == holders).collect()
    }

    /// Of a verdict's code, marked with what no other test of the suite reaches.
    pub fn excerpts(&self, verdict: &Verdict) -> Vec<Excerpt> {
        self.reach.excerpts(&verdict.code, &self.sole)
    }

    /// How often the test itself is counted among those that hold what it has.
    fn own_share(&self, test: usize) -> u32 {
        u32::from(self.status(test) != Status::Dropped && self.suite.is_reliable(test))
    }

    fn loss(&self, test: usize, verdict: &Verdict, lost_types: ProfileTypes) -> String {
        if !self.suite.is_reliable(test) {
            format!("what is lost is not known, as its profile is {}", self.suite.tests[test].state.name())
        } else if let Some(code) = self.reach.phrase(&verdict.code, &self.frequencies) {
            format!("loses {code}")
        } else if self.presence.blanks()[test] {
            "ran no traced main code, so nothing is known of it and no test can stand in".into()
        } else if verdict.lost_features > 0 {
            let types = listed(&Vec::from_iter(lost_types.iter().map(type_title)));
            let count = counted(verdict.lost_features, "feature");
            format!("loses {count} ({types}), all in code that kept tests run")
        } else {
            let doubt = if self.is_sample() { " in a sample of the features" } else { "" };
            match verdict.stand_ins.len() {
                0 => format!("loses nothing{doubt}: it has no feature"),
                1 => format!("loses nothing{doubt}: one kept test has all its features"),
                count => format!("loses nothing{doubt}: {count} kept tests together have all its features"),
            }
        }
    }

    fn why_dropped(&self, test: usize, verdict: &Verdict) -> String {
        let (seconds, kept) = (self.suite.tests[test].header.duration.as_secs_f64(), self.selection.chosen.len());
        let spent = format!("The budget went to {}", counted(kept, "other test"));
        match (self.plan.technique, self.plan.budget) {
            (_, Some(Budget::Seconds(limit))) if seconds > limit => {
                format!("It takes {seconds:.3} s, which is more than the whole budget.")
            }
            (_, Some(Budget::Seconds(limit))) if seconds > limit - self.kept_seconds => {
                format!("{spent}, which leave too little for its {seconds:.3} s.")
            }
            _ if self.takes_precedence(test) => {
                format!("{spent} that failed, or whose profile is incomplete or stale.")
            }
            (Technique::Random | Technique::Cluster { .. }, _) => format!("{spent}, and it was not drawn."),
            (Technique::Signature, None) => "A kept test has an equivalent signature.".into(),
            (Technique::Coverage | Technique::SmallestCover { .. }, None) if verdict.code.is_empty() => {
                "It adds no feature to those of the kept tests.".into()
            }
            (Technique::Coverage | Technique::SmallestCover { .. }, None) => {
                format!("The selection looks only at {}, to which it adds no feature.", self.suite.types)
            }
            _ => format!("{spent}, which ranked higher."),
        }
    }

    fn takes_precedence(&self, test: usize) -> bool {
        let has_failed = self.plan.failures != Failures::Ignore && self.suite.tests[test].header.outcome.is_failure();
        has_failed || !self.suite.is_reliable(test)
    }

    fn cautions(&self, test: usize, status: Status) -> Vec<String> {
        let stored = &self.suite.tests[test];
        let outcome = stored.header.outcome;
        let failure = (status == Status::Dropped && outcome.is_failure()).then(|| {
            let remedy = if self.plan.failures == Failures::Ignore { "" } else { " --keep-failures keeps it." };
            format!("Its outcome is `{}`, and its stand-ins need not fail as it does.{remedy}", outcome.name())
        });
        let incomplete = stored.header.incomplete.as_ref();
        let incomplete = incomplete.map(|reason| format!("Its profile is incomplete, so it may do more: {reason}."));
        let stale =
            (stored.state.name() == "stale").then(|| "Its profile is stale: code that it ran has changed.".into());
        [failure, incomplete, stale].into_iter().flatten().collect()
    }
}

impl Verdict {
    /// What [`Self::code`] is.
    pub fn code_title(&self) -> &'static str {
        match self.status {
            Status::Kept(_) => "Code that it is the first to reach",
            Status::Given => "Code that no other kept or given test reaches",
            Status::Dropped => "Lost with it: code that no kept test reaches",
        }
    }
}
