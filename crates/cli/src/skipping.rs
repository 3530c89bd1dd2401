//! `run`'s options that skip tests.

use crate::listing::print_names;
use crate::options::StoreOption;
use anyhow::{Result, bail, ensure};
use difa_gate::{Request, Skipper, Wanted};
use difa_impact::Rules;
use difa_model::{ProfileType, TestHeader, counted, one_line};
use difa_protocol::AgentOptions;
use difa_runner::{Item, Plan, Shard};
use difa_selection::techniques::Budget;
use difa_store::{Store, StoreError};
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use tempfile::TempDir;

#[derive(clap::Args)]
#[command(next_help_heading = "Which tests run")]
#[command(group = clap::ArgGroup::new("choice").multiple(false).conflicts_with_all(["fresh", "log_only"]))]
pub struct SkipOptions {
    /// Run only the tests that are new, failed last time or can be affected by a change since their profile;
    /// record them with the types that the store has, and forget those that no longer exist
    #[arg(long, group = "choice", conflicts_with = "resume")]
    pub affected: bool,
    /// Run only the tests, methods or classes in this list, such as `select` prints; - is standard input
    #[arg(long, value_name = "FILE", group = "choice")]
    only: Option<PathBuf>,
    /// The most to run, of the best: a count (50), a share of the suite (10%) or a time (90s)
    #[arg(long, requires = "choice")]
    budget: Option<Budget>,
    /// Leave the store as it is; with --only, trace nothing
    #[arg(long, requires = "choice", conflicts_with_all = ["resume", "profile", "log"])]
    no_record: bool,
    /// With --affected: run every test, and say what would have been skipped, saved and missed
    #[arg(long, requires = "affected", conflicts_with_all = ["only", "budget", "shard", "fail_fast"])]
    audit: bool,
    /// Run only the I-th of N parts of the tests or items, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Start no further test once one has failed. With --affected, the likeliest to fail run first
    #[arg(long, conflicts_with_all = ["fresh", "log_only"])]
    fail_fast: bool,
}

pub struct Choice {
    wanted: Wanted,
    budget: Option<Budget>,
    shard: Option<Shard>,
    is_audit: bool,
    stops_at_failure: bool,
    store: Option<Store>,
    tests: Vec<TestHeader>,
    /// The folder of a store that stands in for the user's, and goes when the run ends.
    pub scratch: Option<TempDir>,
}

impl SkipOptions {
    /// Also changes what the agent collects. `has_profile` says that the user has named the types.
    pub fn resolve(
        &self,
        store: &StoreOption,
        options: &mut AgentOptions,
        has_profile: bool,
        has_items: bool,
    ) -> Result<Option<Choice>> {
        let splits_build = self.shard.is_some() && !has_items;
        if !self.affected && self.only.is_none() && !splits_build && !self.fail_fast {
            return Ok(None);
        }
        let opened = if self.affected && !self.no_record { Store::open_repairing } else { Store::open };
        let mut store = match opened(&store.path()) {
            Err(StoreError::Missing(_)) => None,
            opened => Some(opened?),
        };
        // What the first tests leave behind decides about later ones, so they are traced even if nothing is kept.
        let mut scratch = None;
        if let Some(kept) = store.take_if(|it| self.affected && (self.no_record || !it.is_writable())) {
            if !self.no_record {
                eprintln!("warning: {} cannot be written, so it stays as it is", kept.path().display());
            }
            let copy = kept.copy_to(scratch.insert(tempfile::tempdir()?).path())?;
            (options.store, store) = (Some(copy.path().to_owned()), Some(copy));
        }
        let mut tests = Vec::new();
        if let Some(store) = &store {
            let listing = store.list()?;
            listing.damaged.iter().for_each(|error| eprintln!("warning: {error}"));
            if self.affected {
                // If the build still has such a test, it runs as a new one.
                store.remove_damaged(&listing)?;
            }
            tests = listing.tests;
        }
        let wanted = match &self.only {
            None if self.affected => Wanted::Affected,
            None => Wanted::All,
            Some(path) => Wanted::Listed(difa_exchange::read_wanted(path, &tests)?),
        };
        let tests: Vec<_> = tests.into_iter().map(|test| test.header).collect();
        if self.no_record && scratch.is_none() {
            (options.store, options.discard) = (None, true);
            (options.excludes, options.profile) = (vec!["*".into()], ProfileType::Mc.into());
        } else if !has_profile && !matches!(wanted, Wanted::All) {
            let for_new_store = if self.affected { difa_impact::affected_types() } else { options.profile };
            options.profile = difa_gate::types_of(&tests).unwrap_or(for_new_store);
        }
        Ok(Some(Choice {
            wanted,
            budget: self.budget,
            shard: self.shard.filter(|_| !has_items || self.affected),
            is_audit: self.audit,
            stops_at_failure: self.fail_fast,
            store,
            tests,
            scratch,
        }))
    }
}

impl Choice {
    pub fn skipper(self, plan: &Plan, items: Option<&[Item]>, rules: Arc<Rules>) -> Result<Skipper> {
        if matches!(self.wanted, Wanted::Listed(_)) && !matches!(self.budget, None | Some(Budget::Tests(_))) {
            self.require_tests()?;
        }
        let Self { wanted, budget, store, tests, shard, is_audit, stops_at_failure, .. } = self;
        let (store, command) = (store.or_else(|| plan.store.clone()), plan.command.clone());
        Skipper::new(Request {
            wanted,
            budget,
            store,
            tests,
            command,
            signature: plan.signature.clone(),
            items: items.map(|items| items.iter().map(|item| item.name.clone()).collect()),
            is_recording: !plan.is_untraced(),
            rules,
            shard,
            is_audit,
            stops_at_failure,
        })
    }

    /// For `--each` and `--each-line`.
    /// Returns what is left to decide while they run.
    pub fn keep_items(self, items: &mut Vec<Item>) -> Result<Option<Self>> {
        let Wanted::Listed(list) = &self.wanted else { return Ok(Some(self)) };
        let all = items.len();
        let missing = difa_runner::keep_named(items, list);
        if let (Some(name), true) = (missing.first(), items.is_empty()) {
            bail!("no item has a name that is in the list, such as `{}`: see `difa-profile list`", one_line(name));
        }
        print_names("warning: in the list, but no item", missing.iter());
        if let Some(budget) = self.budget {
            if matches!(budget, Budget::Seconds(_)) {
                self.require_tests()?;
            }
            let names = items.iter().map(|item| item.name.clone()).collect();
            let fitting = HashSet::<_>::from_iter(difa_gate::within_budget(names, self.tests.clone(), budget, all));
            items.retain(|item| fitting.contains(&item.name));
        }
        eprintln!("Running {} of {}.", items.len(), counted(all, "item"));
        Ok(self.stops_at_failure.then_some(Self { wanted: Wanted::All, budget: None, ..self }))
    }

    fn require_tests(&self) -> Result<()> {
        ensure!(!self.tests.is_empty(), "this budget goes by the store's tests, and it has none: give a count");
        Ok(())
    }
}
