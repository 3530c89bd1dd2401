//! Replicates the techniques against known defects.

mod defects;
mod statistics;

pub use defects::Defects;
pub use statistics::Estimate;

use crate::techniques::{Blend, Budget, Hierarchy, generator, next_audits};
use anyhow::Result;
use defects::Findings;
use difa_features::{Features, Greedy, Pick, Presence};
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// The budgets and cluster counts that are tried, as percentages of the suite.
const PERCENTS: [f64; 6] = [1.0, 2.5, 5.0, 10.0, 25.0, 30.0];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Technique {
    Random,
    Coverage,
    Cluster,
    Pursuit,
    Signature,
    Blend,
}

impl Technique {
    pub fn name(self) -> &'static str {
        ["random", "coverage", "cluster", "pursuit", "signature", "blend"][self as usize]
    }
}

/// How one technique did at one size.
#[derive(Clone, Debug)]
pub struct Measurement {
    pub technique: Technique,
    /// The budget or cluster count, as a percentage of the suite; none where the technique sets its own size.
    pub percent: Option<f64>,
    pub replications: usize,
    /// The percentage of the tests that were selected.
    pub selected: Estimate,
    pub failures: Estimate,
    /// The percentage of the defects that were revealed.
    pub defects: Estimate,
    /// None if no defect was ever revealed.
    pub tests_per_defect: Option<Estimate>,
    /// What random samples of the same sizes find, worked out exactly.
    pub random_failures: f64,
    pub random_defects: f64,
}

/// Needs at least one defect and one replication.
pub struct Evaluation<'a> {
    pub defects: &'a Defects,
    pub replications: usize,
    pub seed: u64,
}

impl Evaluation<'_> {
    pub fn random(&self) -> Vec<Measurement> {
        let runs = self.replicate(|generator| self.findings_by_budget(&self.shuffled(generator)));
        self.measure(Technique::Random, PERCENTS.map(Some), &runs)
    }

    /// The greedy cover, then each budget.
    pub fn coverage(&self, presence: &Presence) -> Vec<Measurement> {
        let runs = self.replicate(|generator| {
            let (candidates, mut picks) = (self.shuffled(generator), Vec::new());
            presence.cover(&in_rounds(&candidates), |pick| self.note_pick(&mut picks, pick));
            self.findings_of_cover(&picks, candidates, presence.blanks())
        });
        self.measure_covers(&runs)
    }

    /// As [`Self::coverage`] but with one replication, for features that are too many to hold in memory.
    pub fn coverage_once(&self, features: &Features) -> Result<Vec<Measurement>> {
        let (candidates, mut picks) = (self.shuffled(&mut generator(self.seed, 0)), Vec::new());
        features.cover(&in_rounds(&candidates), |pick| self.note_pick(&mut picks, pick))?;
        Ok(self.measure_covers(&[self.findings_of_cover(&picks, candidates, features.blanks())]))
    }

    /// One test per cluster, and then failure pursuit from those same tests.
    pub fn clustering(&self, hierarchy: &Hierarchy) -> Vec<Measurement> {
        let cuts = self.budgets().map(|count| hierarchy.cut(count));
        let runs = self.replicate(|generator| {
            let samples = cuts.each_ref().map(|clusters| one_of_each(clusters, generator));
            let sampled = samples.each_ref().map(|sample| self.defects.findings(sample));
            (sampled.to_vec(), samples.map(|sample| self.defects.findings(&self.pursue(hierarchy, sample))).to_vec())
        });
        let (sampled, pursued): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        let measure = |technique, runs| self.measure(technique, PERCENTS.map(Some), runs);
        [measure(Technique::Cluster, &sampled), measure(Technique::Pursuit, &pursued)].concat()
    }

    /// One test per group.
    pub fn signature(&self, groups: &[Vec<usize>]) -> Vec<Measurement> {
        let runs = self.replicate(|generator| vec![self.defects.findings(&one_of_each(groups, generator))]);
        self.measure(Technique::Signature, [None], &runs)
    }

    /// Blend's scores seldom tie unless tests look the same to it, so a replication only shuffles such tests.
    pub fn blend(&self, blend: &Blend) -> Vec<Measurement> {
        let costs = vec![1.0; self.defects.test_count()];
        let mut order = blend.order(self.shuffled(&mut generator(self.seed, 0)), &[], &costs);
        let picks = std::iter::from_fn(|| order.next(|_| true)).take(self.largest_budget());
        let (picks, identical_tests) = (picks.map(|(test, _)| test).collect::<Vec<_>>(), blend.identical_tests());
        let runs = self.replicate(|generator| {
            let mut stand_ins: Vec<_> = (0..self.defects.test_count()).collect();
            for tests in &identical_tests {
                let mut shuffled = tests.clone();
                shuffled.shuffle(generator);
                tests.iter().zip(shuffled).for_each(|(&test, stand_in)| stand_ins[test] = stand_in);
            }
            self.findings_by_budget(&picks.iter().map(|&test| stand_ins[test]).collect::<Vec<_>>())
        });
        self.measure(Technique::Blend, PERCENTS.map(Some), &runs)
    }

    fn pursue(&self, hierarchy: &Hierarchy, mut audited: Vec<usize>) -> Vec<usize> {
        let mut is_audited = vec![false; self.defects.test_count()];
        audited.iter().for_each(|&test| is_audited[test] = true);
        let mut pursued = 0;
        while pursued < audited.len() {
            let failures: Vec<_> =
                audited[pursued..].iter().copied().filter(|&test| self.defects.is_failure(test)).collect();
            pursued = audited.len();
            audited.extend(next_audits(hierarchy, &failures, &mut is_audited).into_iter().map(|(test, _)| test));
        }
        audited
    }

    fn replicate<T: Send>(&self, run: impl Fn(&mut ChaCha8Rng) -> T + Sync) -> Vec<T> {
        (0..self.replications as u64).into_par_iter().map(|stream| run(&mut generator(self.seed, stream))).collect()
    }

    fn shuffled(&self, generator: &mut ChaCha8Rng) -> Vec<usize> {
        let mut tests: Vec<_> = (0..self.defects.test_count()).collect();
        tests.shuffle(generator);
        tests
    }

    fn budgets(&self) -> [usize; PERCENTS.len()] {
        PERCENTS.map(|percent| Budget::Percent(percent).tests(self.defects.test_count()).unwrap_or_default())
    }

    fn largest_budget(&self) -> usize {
        self.budgets()[PERCENTS.len() - 1]
    }

    /// Says whether more picks are needed, for the cover or for the budgets.
    fn note_pick(&self, picks: &mut Vec<Pick>, pick: Pick) -> bool {
        picks.push(pick);
        pick.round == 1 || picks.len() < self.largest_budget()
    }

    fn findings_by_budget(&self, order: &[usize]) -> Vec<Findings> {
        self.budgets().map(|budget| self.defects.findings(&order[..budget])).to_vec()
    }

    /// As in a selection, the blank tests end the first round.
    fn findings_of_cover(&self, picks: &[Pick], mut candidates: Vec<usize>, blanks: &[bool]) -> Vec<Findings> {
        let (first, later) = picks.split_at(picks.partition_point(|pick| pick.round == 1));
        let mut order: Vec<_> = first.iter().map(|pick| pick.test).collect();
        candidates.retain(|&test| blanks[test] && !order.contains(&test));
        order.extend(candidates);
        let cover = self.defects.findings(&order);
        order.extend(later.iter().map(|pick| pick.test).filter(|&test| !blanks[test]));
        [vec![cover], self.findings_by_budget(&order)].concat()
    }

    fn measure_covers(&self, runs: &[Vec<Findings>]) -> Vec<Measurement> {
        self.measure(Technique::Coverage, [None].into_iter().chain(PERCENTS.map(Some)), runs)
    }

    /// Each of `runs` has findings for each of `percents`.
    fn measure(
        &self,
        technique: Technique,
        percents: impl IntoIterator<Item = Option<f64>>,
        runs: &[Vec<Findings>],
    ) -> Vec<Measurement> {
        let (defects, tests) = (self.defects, self.defects.test_count());
        let measurement = |(size, percent): (usize, Option<f64>)| {
            let all_findings = runs.iter().map(|run| run[size]);
            let estimate = |count: fn(Findings) -> usize| {
                Estimate::of(all_findings.clone().map(|findings| count(findings) as f64))
            };
            let selected = estimate(|findings| findings.tests);
            let at_random = all_findings.clone().map(|findings| defects.percent_revealed_at_random(findings.tests));
            Measurement {
                technique,
                percent,
                replications: runs.len(),
                selected: selected.as_percent_of(tests),
                failures: estimate(|findings| findings.failures),
                defects: estimate(|findings| findings.defects).as_percent_of(defects.count()),
                tests_per_defect: Estimate::of_ratio(
                    all_findings.clone().map(|findings| (findings.tests as f64, findings.defects as f64)),
                ),
                random_failures: selected.mean * defects.failure_count() as f64 / tests as f64,
                random_defects: Estimate::of(at_random).mean,
            }
        };
        percents.into_iter().enumerate().map(measurement).collect()
    }
}

fn in_rounds(candidates: &[usize]) -> Greedy<'_> {
    Greedy { candidates, further_rounds: true, ..Greedy::default() }
}

fn one_of_each(clusters: &[Vec<usize>], generator: &mut ChaCha8Rng) -> Vec<usize> {
    clusters.iter().filter_map(|cluster| cluster.choose(generator).copied()).collect()
}
