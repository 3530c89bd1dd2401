use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    pub test: usize,
    pub reason: Reason,
}

/// Why a test was chosen. Clusters, groups and rounds are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Failure,
    /// It has `gain` merged features that no earlier test of its round has.
    Covers {
        gain: u64,
        round: u32,
    },
    Random,
    FromCluster {
        cluster: usize,
        size: usize,
    },
    StandsForGroup {
        group: usize,
        size: usize,
    },
    DiffersInGroup {
        group: usize,
    },
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Failure => write!(formatter, "did not pass"),
            Self::Covers { gain: 0, .. } => write!(formatter, "has no features; fills the budget"),
            Self::Covers { gain, round } => {
                write!(formatter, "adds {gain} feature{}", if gain == 1 { "" } else { "s" })?;
                if round > 1 { write!(formatter, " in round {round}") } else { Ok(()) }
            }
            Self::Random => write!(formatter, "drawn at random"),
            Self::FromCluster { cluster, size: 1 } => write!(formatter, "alone in cluster {cluster}"),
            Self::FromCluster { cluster, size } => {
                write!(formatter, "drawn from the {size} tests of cluster {cluster}")
            }
            Self::StandsForGroup { group, size: 1 } => write!(formatter, "alone in group {group}"),
            Self::StandsForGroup { group, size } => write!(formatter, "stands for the {size} tests of group {group}"),
            Self::DiffersInGroup { group } => write!(formatter, "least like the tests kept from group {group}"),
        }
    }
}
