//! From what the user asks for to the chosen tests.

use crate::suite::{DEFAULT_SAMPLE, Suite};
use crate::suite::{MAX_PRESENCE_BYTES, SelectionPlan, Technique};
use crate::techniques::{Blend, Budget, Choice, Reason, Selector};
use anyhow::{Result, bail};
use difa_features::Features;
use difa_model::counted;
use std::num::NonZeroUsize;
use std::time::Duration;

impl Technique {
    pub(crate) fn is_cover(self) -> bool {
        matches!(self, Self::Coverage | Self::SmallestCover { .. })
    }
}

pub struct Selection {
    /// Best first.
    pub chosen: Vec<Choice>,
    /// Ascending.
    pub given: Vec<usize>,
    /// How many merged features the chosen and given tests have.
    pub features_kept: u64,
}

impl SelectionPlan {
    pub fn choose(&self, suite: &Suite, features: &Features) -> Result<Selection> {
        let seconds = suite.seconds();
        if matches!(self.budget, Some(Budget::Seconds(_))) && !seconds.is_empty() && seconds.iter().sum::<f64>() == 0.0
        {
            bail!("these tests have no durations, so a time cannot be the budget: give a count or a share");
        }
        let has_own_size = self.technique.is_cover() || matches!(self.technique, Technique::Signature);
        let budget = self.budget.or((!has_own_size).then_some(DEFAULT_SAMPLE));
        let mut selector = self.selector(suite, &seconds, budget, features)?;
        let given = self.given.clone();

        match self.technique {
            Technique::SmallestCover { time_limit } => cover_exactly(suite, &mut selector, features, time_limit)?,
            Technique::Coverage => match selector.by_coverage(features)? {
                0 => {}
                picks => suite.listener.note(&format!(
                    "a sample of the features decided {}; gains are exact",
                    counted(picks, "early pick")
                )),
            },
            Technique::Cluster { per_cluster } => {
                let hierarchy = self.clustering.hierarchy(suite, features, 0)?;
                selector.by_cluster(&hierarchy, per_cluster.map(NonZeroUsize::get));
            }
            Technique::Signature => {
                selector.by_signature(&self.signatures.load(suite)?, &self.signatures.grouping());
            }
            Technique::Random => selector.at_random(),
            Technique::Blend => selector.by_blend(&prepare_blend(suite, features)?),
        }
        let (chosen, blanks) = (selector.finish(), features.blanks());
        let kept = chosen.iter().filter(|choice| blanks[choice.test]).count();
        suite.note_blanks(|test| blanks[test], &format!("nothing is known of such a test, and this keeps {kept}"));
        Ok(Selection { features_kept: features_kept(features, &given, &chosen)?, chosen, given })
    }
}

fn cover_exactly(suite: &Suite, selector: &mut Selector, features: &Features, time_limit: Duration) -> Result<()> {
    let presence = features.presence(MAX_PRESENCE_BYTES)?;
    if presence.is_sample() {
        bail!("there are too many features for --exact: leave it out, or choose fewer types with --profile");
    }
    let cover = selector.by_smallest_cover(&presence, time_limit)?;
    let (size, bound) = (counted(cover.tests.len(), "test"), cover.lower_bound);
    if cover.tests.len() == bound {
        suite.listener.say(&format!("This cover of {size} is proven smallest."));
    } else {
        suite.listener.say(&format!(
            "This cover of {size} is not proven smallest: the lower bound is {bound}. Try a longer --time-limit."
        ));
    }
    Ok(())
}

impl Selection {
    /// The given tests, and then the chosen ones.
    pub fn settled(&self) -> impl Iterator<Item = usize> {
        self.given.iter().copied().chain(self.chosen.iter().map(|choice| choice.test))
    }

    /// How many tests keep how many features.
    pub fn summary(&self, suite: &Suite, features: &Features) -> String {
        if suite.tests.is_empty() {
            return "The store has no tests: record some with `difa-profile run`.".into();
        }
        let (chosen, tests, kept, all) = (self.chosen.len(), suite.tests.len(), self.features_kept, features.unique());
        let share = 100.0 * chosen as f64 / tests as f64;
        let given =
            if self.given.is_empty() { String::new() } else { format!(", with the {} given,", self.given.len()) };
        let (tests, all) = (counted(tests, "test"), counted(all, "unique feature"));
        let keep = if chosen == 1 { "keeps" } else { "keep" };
        format!("{chosen} of {tests} ({share:.1}%){given} {keep} {kept} of {all} ({}).", suite.types)
    }
}

pub(crate) fn features_kept(features: &Features, given: &[usize], chosen: &[Choice]) -> Result<u64> {
    // Counting reads a large suite again, and a plain cover has counted already.
    let counted_gain = |choice: &Choice| match choice.reason {
        Reason::Covers { gain, round: 1 } => Some(gain),
        _ => None,
    };
    if let Some(kept) = chosen.iter().map(counted_gain).sum::<Option<u64>>().filter(|_| given.is_empty()) {
        return Ok(kept);
    }
    let tests: Vec<_> = given.iter().copied().chain(chosen.iter().map(|choice| choice.test)).collect();
    Ok(features.gains(&tests)?.iter().sum())
}

/// Says so if the order will be approximate.
pub(crate) fn prepare_blend(suite: &Suite, features: &Features) -> Result<Blend> {
    let blend = Blend::new(features.sightings(MAX_PRESENCE_BYTES)?);
    if blend.is_approximate() {
        suite.listener.note("blend is approximate for a suite of this size: it samples the pairs");
    }
    Ok(blend)
}

impl Suite {
    pub(crate) fn seconds(&self) -> Vec<f64> {
        self.tests.iter().map(|test| test.header.duration.as_secs_f64()).collect()
    }

    /// Why the test was chosen.
    pub fn explain(&self, choice: &Choice) -> String {
        choice.reason.describe(|test| self.name(test))
    }
}
