//! What each metric adds up.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Metric {
    /// Euclidean, with each feature scaled to 0..1 by its range over the suite.
    Proportional,
    /// As `Proportional`, with for each feature another that is 1 where its count is positive.
    #[default]
    ProportionalBinary,
    Euclidean,
    Manhattan,
    Jaccard,
}

impl Metric {
    pub const NAMES: [&str; 5] = ["proportional", "proportional-binary", "euclidean", "manhattan", "jaccard"];

    /// What the difference of two scaled counts adds to the sum.
    pub(super) fn count_term(self) -> Option<Term> {
        match self {
            Self::Proportional | Self::ProportionalBinary | Self::Euclidean => Some(Term::Squared),
            Self::Manhattan => Some(Term::Absolute),
            Self::Jaccard => None,
        }
    }

    /// Whether a feature that only one of two tests has adds 1 to the sum.
    pub(super) fn counts_presence(self) -> bool {
        matches!(self, Self::ProportionalBinary | Self::Jaccard)
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let all = [Self::Proportional, Self::ProportionalBinary, Self::Euclidean, Self::Manhattan, Self::Jaccard];
        let position = Self::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
        position.map(|position| all[position]).ok_or_else(|| format!("choose from {}", Self::NAMES.join(", ")))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Term {
    Squared,
    Absolute,
}

impl Term {
    #[inline(always)]
    pub(super) fn of(self, difference: f64) -> f64 {
        match self {
            Self::Squared => difference * difference,
            Self::Absolute => difference.abs(),
        }
    }
}
