#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    pub test: usize,
    pub reason: Reason,
}

/// Why a test was chosen. Clusters, groups and rounds are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Failure,
    /// Its profile is incomplete or stale, so no other test can stand for it.
    Unreliable,
    /// It has `gain` merged features that no earlier test of its round has.
    Covers {
        gain: u64,
        round: u32,
    },
    /// It ran no traced main code, so no other test can stand for it.
    Blank,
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
    /// Blend expects it to reveal most of the defects that are left.
    RareFeatures,
    /// Of the features that blend weighs it has those of an earlier test, as have all that are left.
    Repeats {
        test: usize,
    },
}

impl Reason {
    /// In words, given the names of tests.
    pub fn describe<'a>(self, name: impl Fn(usize) -> &'a str) -> String {
        let features = |count: u64| format!("{count} feature{}", if count == 1 { "" } else { "s" });
        match self {
            Self::Failure => "did not pass".into(),
            Self::Unreliable => "has an incomplete or stale profile, so no test can stand in for it".into(),
            Self::Covers { gain: 0, .. } => "has no features; fills the budget".into(),
            Self::Covers { gain, round: 1 } => format!("adds {}", features(gain)),
            Self::Covers { gain, round } => format!("adds {} in round {round}", features(gain)),
            Self::Blank => "ran no traced main code, so nothing is known of it".into(),
            Self::Random => "drawn at random".into(),
            Self::FromCluster { cluster, size: 1 } => format!("alone in cluster {cluster}"),
            Self::FromCluster { cluster, size } => format!("drawn from the {size} tests of cluster {cluster}"),
            Self::StandsForGroup { group, size: 1 } => format!("alone in group {group}"),
            Self::StandsForGroup { group, size } => format!("stands for the {size} tests of group {group}"),
            Self::DiffersInGroup { group } => format!("least like the tests kept from group {group}"),
            Self::RareFeatures => "has the most features that are rare and little covered so far".into(),
            Self::Repeats { test } => format!("looks the same to blend as {}; fills the budget", name(test)),
        }
    }
}
