//! The runs that filled a store: the commit of each, and what its audit found.

use anyhow::{Context, Result};
use difa_model::TestHeader;
use difa_store::Store;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::time::{Duration, SystemTime};

const FILE: &str = "runs.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    runs: BTreeSet<Run>,
}

/// Times are in milliseconds.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Run {
    /// Since the Unix epoch.
    began: u64,
    took: u64,
    commit: Option<String>,
    audit: Option<Audit>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Audit {
    saved: u64,
    missed: usize,
}

/// Of all the audits.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub builds: usize,
    pub saved_percent: u64,
    pub missed: usize,
}

pub fn epoch_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

impl Journal {
    pub fn load(store: &Store) -> Result<Self> {
        let file = store.path().join(FILE);
        let journal = match std::fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            bytes => bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        journal.with_context(|| format!("cannot read {}: delete it to start the tally anew", file.display()))
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        if self.runs.is_empty() {
            return Ok(());
        }
        Ok(store.save_file(FILE, &serde_json::to_vec(self)?)?)
    }

    /// For a run that ends now. An `audit` is the time that the gate would have saved and the failures that it would
    /// have missed.
    pub fn add(&mut self, began: Duration, commit: Option<String>, audit: Option<(Duration, usize)>) {
        let audit = audit.map(|(saved, missed)| Audit { saved: millis(saved), missed });
        self.runs.insert(Run {
            began: millis(began),
            took: millis(epoch_time()).saturating_sub(millis(began)),
            commit,
            audit,
        });
    }

    /// Drops the runs that were no audits, and that recorded none of these tests.
    pub fn prune(&mut self, tests: &[TestHeader]) {
        let times: BTreeSet<_> = tests.iter().map(|test| millis(test.recorded_at)).collect();
        self.runs.retain(|run| run.audit.is_some() || times.range(run.began..=run.began + run.took).next().is_some());
    }

    pub fn join(&mut self, mut other: Self) {
        self.runs.append(&mut other.runs);
    }

    /// `None` also if runs of several commits were under way then.
    pub fn commit_of(&self, test: &TestHeader) -> Option<&str> {
        let runs =
            self.runs.iter().filter(|run| (run.began..=run.began + run.took).contains(&millis(test.recorded_at)));
        let commits = BTreeSet::from_iter(runs.map(|run| run.commit.as_deref()));
        *commits.first().filter(|_| commits.len() == 1)?
    }

    pub fn tally(&self) -> Tally {
        let audits = || self.runs.iter().filter_map(|run| Some((run.took, run.audit.as_ref()?)));
        let (took, saved): (u64, u64) = (audits().map(|it| it.0).sum(), audits().map(|it| it.1.saved).sum());
        Tally {
            builds: audits().count(),
            saved_percent: 100 * saved / took.max(1),
            missed: audits().map(|it| it.1.missed).sum(),
        }
    }
}

fn millis(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As the first release with audits wrote it.
    const FROZEN: &str = r#"{"runs":[{"began":1000,"took":9000,"commit":"0123abc","audit":{"saved":0,"missed":0}},
        {"began":20000,"took":1000,"commit":null,"audit":null},
        {"began":30000,"took":11000,"commit":"4567def","audit":{"saved":9000,"missed":2}}]}"#;

    #[test]
    fn the_tally_counts_each_audit_once_and_weighs_it_by_its_time() {
        let read = || serde_json::from_str::<Journal>(FROZEN).unwrap();
        let mut journal = read();
        journal.join(read());
        journal.prune(&[]);
        assert_eq!(journal.tally(), Tally { builds: 2, saved_percent: 45, missed: 2 });
        let test = TestHeader { recorded_at: Duration::from_secs(35), ..TestHeader::new("t", Default::default()) };
        assert_eq!((journal.commit_of(&test), journal.runs.len()), (Some("4567def"), 2));
    }
}
