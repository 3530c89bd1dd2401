//! What runs have learnt that no profile says. It lies in the store's cache: without it more tests run, never fewer, and
//! each entry is checked against the store before it is believed.

use crate::proofs::ProvenExecution;
use difa_store::Store;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const NAME: &str = "ledger";
/// Another layout takes another number, and then starts empty.
const LAYOUT: u128 = 5;
/// Enough for the jobs of a pipeline.
const MOST_COMMANDS: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The methods of which the store had every invocation, each with a digest of those. Any other must run to show
    /// what invocations it has.
    pub whole_methods: BTreeSet<(String, u128)>,
    /// The tests that a shard has forgotten, each with the time of its recording.
    pub forgotten: BTreeMap<String, Duration>,
    pub proofs: Vec<ProvenExecution>,
    /// For the latest commands, the last first: the stored tests that it never came to, and that so need no budget.
    pub unmet: Vec<(u64, BTreeSet<String>)>,
    /// Likewise: how long it took when it last skipped nothing, and passed.
    pub full_runs: Vec<(u64, Duration)>,
}

impl Ledger {
    pub fn load(store: &Store) -> Self {
        store.cached(NAME, LAYOUT).unwrap_or_default()
    }

    /// Of the shards of one build. None of them has come to all the tests, or taken a full run's time.
    pub fn joined(ledgers: impl Iterator<Item = Self>) -> Self {
        ledgers.fold(Self::default(), |mut all, mut other| {
            all.whole_methods.append(&mut other.whole_methods);
            all.forgotten.append(&mut other.forgotten);
            other.proofs.retain(|proof| !all.proofs.contains(proof));
            all.proofs.append(&mut other.proofs);
            Self { full_runs: other.full_runs, ..all }
        })
    }

    pub fn save(&self, store: &Store) {
        store.cache_value(NAME, LAYOUT, self);
    }

    /// `command` is its slow digest.
    pub fn unmet_by(&self, command: u64) -> BTreeSet<String> {
        self.unmet.iter().find(|(earlier, _)| *earlier == command).map(|it| it.1.clone()).unwrap_or_default()
    }

    pub fn set_unmet(&mut self, command: u64, tests: BTreeSet<String>) {
        set_latest(&mut self.unmet, command, tests);
    }

    pub fn full_run(&self, command: u64) -> Option<Duration> {
        self.full_runs.iter().find(|(earlier, _)| *earlier == command).map(|it| it.1)
    }

    pub fn set_full_run(&mut self, command: u64, took: Duration) {
        set_latest(&mut self.full_runs, command, took);
    }
}

fn set_latest<T>(by_command: &mut Vec<(u64, T)>, command: u64, value: T) {
    by_command.retain(|(earlier, _)| *earlier != command);
    by_command.insert(0, (command, value));
    by_command.truncate(MOST_COMMANDS);
}
