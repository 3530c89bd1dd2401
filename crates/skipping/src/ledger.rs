//! What runs have learnt that no profile says. It lies in the store's cache: without it more tests run, never fewer.

use crate::digests::digest;
use crate::receipt::Receipt;
use difa_store::Store;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const NAME: &str = "ledger";
/// Another layout takes another number, and then starts empty.
const LAYOUT: u128 = 1;
/// Enough for the jobs of a pipeline.
const MOST_COMMANDS: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The methods of which the store has every invocation. Any other must run to show what invocations it has.
    pub whole_methods: BTreeSet<String>,
    /// By test: those that write a static field which it reads, and without which it has failed.
    pub writers: BTreeMap<String, Vec<String>>,
    pub receipts: Vec<Receipt>,
    /// For the latest commands, the last first: the stored tests that it never came to, and that so need no budget.
    unmet: Vec<(u128, BTreeSet<String>)>,
}

impl Ledger {
    pub fn load(store: &Store) -> Self {
        store.cached(NAME, LAYOUT).unwrap_or_default()
    }

    pub fn save(&self, store: &Store) {
        store.remember(NAME, LAYOUT, self);
    }

    pub fn writers_for(&self, test: &str) -> impl Iterator<Item = &String> + use<'_> {
        self.writers.get(test).into_iter().flatten()
    }

    pub fn unmet_by(&self, command: &[String]) -> BTreeSet<String> {
        self.unmet.iter().find(|(earlier, _)| *earlier == digest(command)).map(|it| it.1.clone()).unwrap_or_default()
    }

    pub fn set_unmet(&mut self, command: &[String], tests: BTreeSet<String>) {
        self.unmet.retain(|(earlier, _)| *earlier != digest(command));
        self.unmet.insert(0, (digest(command), tests));
        self.unmet.truncate(MOST_COMMANDS);
    }
}
