//! Answers the test JVMs of `run --affected` and `run --only`, which ask as their frameworks come to tests. The crate
//! `impact` decides which tests are due.
//!
//! A `ranking` says what is wanted of a JVM, and the `purse` what fits the budget. `answers` gives the verdicts and notes
//! all that it hears, from which `upkeep` brings the store up to date and `summary` says what happened.
#![forbid(unsafe_code)]

mod answers;
mod build_reports;
mod digests;
mod executions;
mod known;
mod ledger;
mod names;
mod planning;
mod purse;
mod ranking;
mod summary;
mod upkeep;

pub use summary::{MissedWrite, Summary};

use anyhow::Result;
use difa_model::{ProfileTypes, TestHeader};
use difa_protocol::{Candidate, TestJvm};
use difa_runner::Report;
use difa_selection::techniques::Budget;
use difa_store::Store;
use executions::Execution;
use known::Known;
use ledger::Ledger;
use purse::Purse;
use ranking::Ranking;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::time::Instant;

pub enum Wanted {
    Affected,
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
    /// Without it, the store stays as it is.
    pub is_recording: bool,
}

pub struct Skipper {
    store: Option<Store>,
    command: Vec<String>,
    /// That of the build, or else the folder that the command starts in.
    root: PathBuf,
    is_recording: bool,
    is_for_list: bool,
    has_budget: bool,
    known: Known,
    ledger: Ledger,
    purse: Purse,
    /// For a list there is one. Otherwise there is one for each kind of JVM, such as a module's forks.
    rankings: Vec<Ranking>,
    ranking_by_kind: HashMap<u128, usize>,
    /// The stored tests for which a ranking has been made, by their positions.
    judged: BTreeSet<usize>,
    /// By the number of its connection, unless all its tests are to run.
    jvms: HashMap<usize, Jvm>,
    executions: Vec<Execution>,
    heard: Heard,
    warnings: BTreeSet<String>,
    began: Instant,
}

struct Jvm {
    introduction: TestJvm,
    ranking: usize,
    is_alive: bool,
    /// The tests that it has run to their ends, or that were not wanted of it.
    over: HashSet<String>,
    /// Those that it was told to skip, and has not run.
    skipped: HashSet<String>,
}

/// What the frameworks have come to.
#[derive(Default)]
struct Heard {
    tests: BTreeMap<String, Fate>,
    /// The tests that have begun, in order.
    begun: Vec<String>,
    running: HashMap<String, Instant>,
    /// The methods that were let run to make their invocations.
    entered: BTreeSet<String>,
    /// Each with its module.
    wholly_met: Vec<(Option<String>, Candidate)>,
    /// The tests that the build no longer has, or has disabled.
    gone: BTreeSet<String>,
    /// By test: what made it due.
    causes: HashMap<String, String>,
    folders_with_skips: BTreeSet<PathBuf>,
}

/// A later one replaces an earlier, as a test may come in several suites.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    /// Wanted, but its framework has not asked to begin it.
    Ranked,
    Unwanted,
    OverBudget,
    Admitted,
    /// It began without our leave.
    Unasked,
}

impl Skipper {
    pub fn new(request: Request) -> Result<Self> {
        let Request { wanted, budget, store, tests, command, is_recording } = request;
        let here = std::env::current_dir()?;
        let known = Known::new(tests);
        // A store must first be filled, or no later run could rank anything.
        let budget = budget.filter(|_| !(known.headers.is_empty() && matches!(wanted, Wanted::Affected)));
        let mut skipper = Self {
            ledger: store.as_ref().map(Ledger::load).unwrap_or_default(),
            purse: Purse::new(budget, known.headers.len()),
            root: difa_project::project_root(&command, &here).unwrap_or(here),
            has_budget: budget.is_some(),
            is_for_list: matches!(wanted, Wanted::Listed(_)),
            store,
            command,
            is_recording,
            known,
            rankings: Vec::new(),
            ranking_by_kind: HashMap::new(),
            judged: BTreeSet::new(),
            jvms: HashMap::new(),
            executions: Vec::new(),
            heard: Heard::default(),
            warnings: BTreeSet::new(),
            began: Instant::now(),
        };
        if let Wanted::Listed(list) = wanted {
            skipper.plan_list(&list);
        }
        Ok(skipper)
    }

    /// A command may hold a password.
    fn digest_of_command(&self) -> u64 {
        let salt = self.store.as_ref().filter(|_| self.is_recording || self.has_budget).map(Store::salt);
        salt.map_or(0, |salt| difa_project::slow_digest(salt, "", self.command.join("\0").as_bytes()))
    }

    /// Brings the store up to date, if the run records.
    pub fn finish(mut self, report: &Report) -> Result<Summary> {
        let missed_writes = self.missed_writes(report);
        self.list_skipped_tests(report);
        let forgotten = self.keep_up(report)?;
        Ok(self.summary(report, missed_writes, forgotten))
    }
}

/// The types that keep a store as it is. `None` for one that holds no recorded test.
pub fn types_of(tests: &[TestHeader]) -> Option<ProfileTypes> {
    let all = tests.iter().fold(ProfileTypes::NONE, |all, test| all.union(test.types));
    Some(all.intersection(ProfileTypes::collectable())).filter(|types| !types.is_empty())
}

/// The tests of a list, such as items, that fit a budget, in the list's order.
pub fn within_budget(list: Vec<String>, tests: Vec<TestHeader>, budget: Budget, suite_size: usize) -> Vec<String> {
    let (known, mut purse) = (Known::new(tests), Purse::new(Some(budget), suite_size));
    let claim = purse::Claim { ranking: 0, rank: 0, is_firm: false };
    list.into_iter().filter(|test| purse.reserve(&known, vec![test.clone()], claim, false)).collect()
}
