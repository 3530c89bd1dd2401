use crate::options::require_types;
use crate::suite::Suite;
use anyhow::{Context, Result, bail};
use difa_filter::{Grouping, Signatures, Weights};
use difa_model::{ProfileType, ProfileTypes};

#[derive(clap::Args)]
pub struct WeightsOption {
    /// Weights of M1 (blocks), M2 (conditionals), M3 (def-use pairs) and M4 (loops) [default: 1,1,1,1]
    #[arg(long, value_name = "P1,P2,P3,P4")]
    weights: Option<Weights>,
}

impl WeightsOption {
    pub fn weights(&self) -> Weights {
        self.weights.unwrap_or(Weights([1.0; 4]))
    }

    /// Whether the suite has the types that the weighted measures need.
    pub fn suit(&self, suite: &Suite) -> bool {
        self.weights().types().without(Self::measurable(suite)).is_empty()
    }

    /// The suite's types, with imported features standing in for blocks.
    pub fn measurable(suite: &Suite) -> ProfileTypes {
        if suite.types.contains(ProfileType::Imported) { ProfileType::Bb.into() } else { suite.types }
    }

    pub fn load(&self, suite: &Suite) -> Result<Signatures> {
        if let Some(test) = suite.tests.first().filter(|_| !self.suit(suite)) {
            if suite.types.contains(ProfileType::Imported) {
                bail!("imported profiles hold enough only for M1: add `--weights 1,0,0,0`");
            }
            let needed = self.weights().types();
            require_types(needed, test.header.types).with_context(|| format!("these signatures need {needed}"))?;
            bail!("these signatures need {needed}: add them to --profile, or give other --weights");
        }
        Signatures::load(suite, suite.types, |checksum| Ok(suite.store.class(checksum)?))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Signatures")]
pub struct SignatureOptions {
    #[command(flatten)]
    pub weights: WeightsOption,
    /// The least equivalence of two tests in a group [default: 1]
    #[arg(long, value_name = "X", value_parser = parse_threshold)]
    min_equivalence: Option<f64>,
    /// The most divergence of two tests in a group [default: 0]
    #[arg(long, value_name = "X", value_parser = parse_threshold)]
    max_divergence: Option<f64>,
}

impl SignatureOptions {
    pub fn is_given(&self) -> bool {
        self.weights.weights.is_some() || self.min_equivalence.is_some() || self.max_divergence.is_some()
    }

    /// The groups of equivalent tests; none if the suite lacks the types for them and no option asks for them.
    pub fn groups(&self, suite: &Suite) -> Result<Option<Vec<Vec<usize>>>> {
        let is_wanted = self.is_given() || self.weights.suit(suite);
        is_wanted.then(|| Ok(self.weights.load(suite)?.groups(&self.grouping()))).transpose()
    }

    pub fn grouping(&self) -> Grouping {
        Grouping {
            weights: self.weights.weights(),
            min_equivalence: self.min_equivalence.unwrap_or(1.0),
            max_divergence: self.max_divergence.unwrap_or(0.0),
        }
    }
}

fn parse_threshold(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&threshold| threshold >= 0.0).ok_or("give a number such as 0.9, not negative")
}
