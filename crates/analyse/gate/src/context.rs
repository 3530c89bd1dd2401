//! What a run is asked to do, and all else that is fixed when it begins.

use crate::known::Known;
use anyhow::Result;
use difa_impact::Rules;
use difa_model::TestHeader;
use difa_runner::Shard;
use difa_selection::techniques::Budget;
use difa_store::Store;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

pub enum Wanted {
    Affected,
    All,
    /// Best first.
    Listed(Vec<String>),
}

pub struct Request {
    pub wanted: Wanted,
    pub budget: Option<Budget>,
    /// `None` if there is none yet, and nothing is recorded.
    pub store: Option<Store>,
    /// All of the store.
    pub tests: Vec<TestHeader>,
    pub command: Vec<String>,
    /// See [`difa_runner::command_signature`].
    pub signature: String,
    /// Their names, if the command runs items.
    pub items: Option<Vec<String>>,
    /// Without it, the store stays as it is.
    pub is_recording: bool,
    pub rules: Arc<Rules>,
    pub shard: Option<Shard>,
    /// Every test runs, and what would have been skipped is only noted.
    pub is_audit: bool,
    pub stops_at_failure: bool,
}

pub struct Context {
    pub wanted: Wanted,
    pub budget: Option<Budget>,
    pub store: Option<Store>,
    pub known: Known,
    pub command: Vec<String>,
    pub signature: String,
    /// Only of items is it known beforehand that there are none.
    pub may_have_new_tests: bool,
    /// What the store knows the command by, which may hold a password.
    pub command_digest: u64,
    /// That of the build, or else the folder that the command starts in.
    pub root: PathBuf,
    pub is_recording: bool,
    pub rules: Arc<Rules>,
    pub shard: Option<Shard>,
    pub is_audit: bool,
    pub stops_at_failure: bool,
    pub began: Instant,
}

impl Context {
    pub fn new(request: Request) -> Result<Self> {
        let Request {
            wanted,
            budget,
            store,
            mut tests,
            command,
            signature,
            items,
            is_recording,
            rules,
            shard,
            is_audit,
            stops_at_failure,
        } = request;
        if let Some(items) = items.as_ref().map(BTreeSet::from_iter) {
            // Another glob's files are not this run's business, unless they are gone.
            tests.retain(|test| items.contains(&test.name) || !std::path::Path::new(&test.name).exists());
        }
        let here = std::env::current_dir()?;
        // A store must first be filled, or no later run could rank anything.
        let budget = budget.filter(|_| !(tests.is_empty() && matches!(wanted, Wanted::Affected)));
        let salt = store.as_ref().filter(|_| is_recording || budget.is_some()).map(Store::salt);
        let known = Known::new(tests);
        Ok(Self {
            may_have_new_tests: items.is_none_or(|items| items.iter().any(|item| known.get(item).is_none())),
            signature,
            command_digest: salt.map_or(0, |salt| difa_project::slow_digest(salt, "", command.join("\0").as_bytes())),
            root: difa_project::project_root(&command, &here).unwrap_or(here),
            known,
            began: Instant::now(),
            wanted,
            budget,
            store,
            command,
            is_recording,
            rules,
            shard,
            is_audit,
            stops_at_failure,
        })
    }

    /// Whether what is wanted goes by the changes.
    pub fn is_gate(&self) -> bool {
        matches!(self.wanted, Wanted::Affected)
    }

    /// The known tests, where those that have `begun` have the headers that this run has given them.
    pub fn current_headers(&self, begun: &[String]) -> Vec<TestHeader> {
        let begun = BTreeSet::from_iter(begun);
        let current = |old: &TestHeader| {
            let store = self.store.as_ref().filter(|_| begun.contains(&old.name));
            store.and_then(|store| store.header(&old.name).ok()).unwrap_or_else(|| old.clone())
        };
        self.known.headers.iter().map(current).collect()
    }
}
