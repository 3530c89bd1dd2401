//! Every technique on every profile type, against known defects.

use crate::suite::MAX_PRESENCE_BYTES;
use crate::suite::selection::prepare_blend;
use crate::suite::{Clustering, PURSUED_NEIGHBOURS, SignatureSettings, Suite, types_name};
use crate::techniques::{Defects, Evaluation, Hierarchy, Measurement};
use anyhow::Result;
use difa_features::{Features, Source};
use difa_model::ProfileTypes;

/// Measurements, with the types that they were made on: none for random sampling.
pub type Results = Vec<(ProfileTypes, Vec<Measurement>)>;

pub struct EvaluationPlan {
    pub replications: usize,
    pub seed: u64,
    pub clustering: Clustering,
    pub signatures: SignatureSettings,
}

impl EvaluationPlan {
    /// Tries each type alone, `basic`, and all the suite's types together. Signatures and blend join the last.
    pub fn evaluate(&self, suite: &Suite, defects: &Defects) -> Result<Results> {
        let mut type_sets: Vec<_> = suite.types.iter().map(ProfileTypes::from).collect();
        type_sets.extend(ProfileTypes::BASIC.without(suite.types).is_empty().then_some(ProfileTypes::BASIC));
        type_sets.push(suite.types);
        type_sets.dedup();
        let groups = self.signatures.groups_if_possible(suite)?;

        let mut results = vec![(ProfileTypes::NONE, self.evaluation(defects).random())];
        for types in type_sets {
            suite.listener.say(&format!("Evaluating {}", types_name(types)));
            let features = Features::merge(suite, types)?;
            let hierarchy = self.clustering.hierarchy(suite, &features, PURSUED_NEIGHBOURS)?;
            results.push((types, self.measure(suite, types, &features, &hierarchy, groups.as_deref(), defects)?));
        }
        Ok(results)
    }

    /// Every technique on the `features` of `types`.
    pub fn measure(
        &self,
        suite: &Suite,
        types: ProfileTypes,
        features: &Features,
        hierarchy: &Hierarchy,
        groups: Option<&[Vec<usize>]>,
        defects: &Defects,
    ) -> Result<Vec<Measurement>> {
        let (evaluation, presence) = (self.evaluation(defects), features.presence(MAX_PRESENCE_BYTES)?);
        suite.progress("Replicating", 0, 1);
        let mut measurements = if presence.is_sample() {
            suite.listener.note("coverage is run once, because the features are too many to replicate it");
            evaluation.coverage_once(features)?
        } else {
            evaluation.coverage(&presence)
        };
        suite.progress("Replicating", 1, 1);
        measurements.extend(evaluation.clustering(hierarchy));
        if types == suite.types {
            measurements.extend(groups.iter().flat_map(|groups| evaluation.signature(groups)));
            measurements.extend(evaluation.blend(&prepare_blend(suite, features)?));
        }
        Ok(measurements)
    }

    fn evaluation<'a>(&self, defects: &'a Defects) -> Evaluation<'a> {
        Evaluation { defects, replications: self.replications, seed: self.seed }
    }
}
