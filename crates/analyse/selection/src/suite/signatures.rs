use crate::suite::{Suite, require_types};
use crate::techniques::{Grouping, Signatures, Weights};
use anyhow::{Context, Result, bail};
use difa_model::{ProfileType, ProfileTypes};

/// What the user said of signatures. The rest has defaults.
#[derive(Clone, Copy, Default)]
pub struct SignatureSettings {
    pub weights: Option<Weights>,
    pub min_equivalence: Option<f64>,
    pub max_divergence: Option<f64>,
}

impl SignatureSettings {
    pub fn is_given(&self) -> bool {
        self.weights.is_some() || self.min_equivalence.is_some() || self.max_divergence.is_some()
    }

    pub fn grouping(&self) -> Grouping {
        Grouping {
            weights: self.weights.unwrap_or(Weights([1.0; 4])),
            min_equivalence: self.min_equivalence.unwrap_or(1.0),
            max_divergence: self.max_divergence.unwrap_or(0.0),
        }
    }

    pub fn load(&self, suite: &Suite) -> Result<Signatures> {
        let weights = self.grouping().weights;
        if let Some(test) = suite.tests.first().filter(|_| !suite.can_measure(weights)) {
            if suite.types.contains(ProfileType::Imported) {
                bail!("imported profiles hold enough only for M1: add `--weights 1,0,0,0`");
            }
            let needed = weights.types();
            require_types(needed, test.header.types).with_context(|| format!("these signatures need {needed}"))?;
            bail!("these signatures need {needed}: add them to --profile, or give other --weights");
        }
        Signatures::load(suite, suite.types, |checksum| Ok(suite.store.class(checksum)?))
    }

    /// The groups of equivalent tests.
    pub fn groups(&self, suite: &Suite) -> Result<Vec<Vec<usize>>> {
        Ok(self.load(suite)?.groups(&self.grouping()))
    }

    /// None if the suite lacks the types for them and the user did not ask for them.
    pub fn groups_if_possible(&self, suite: &Suite) -> Result<Option<Vec<Vec<usize>>>> {
        (self.is_given() || suite.can_measure(self.grouping().weights)).then(|| self.groups(suite)).transpose()
    }
}

impl Suite {
    /// For each of M1 to M4: whether the suite has its type.
    pub fn measures(&self) -> [bool; 4] {
        std::array::from_fn(|measure| self.can_measure(Weights(std::array::from_fn(|at| f64::from(at == measure)))))
    }

    /// Imported features stand in for blocks.
    fn can_measure(&self, weights: Weights) -> bool {
        let types: ProfileTypes =
            if self.types.contains(ProfileType::Imported) { ProfileType::Bb.into() } else { self.types };
        weights.types().without(types).is_empty()
    }
}
