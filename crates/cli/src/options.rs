//! Options that several commands share.

use crate::terminal::{TERMINAL, warn_of_recompiling};
use anyhow::Result;
use difa_diagnosis::checks::{Checker, SuiteChecks};
use difa_model::{ProfileTypes, counted, one_line};
use difa_selection::suite::{Suite, require_types};
use difa_sources::Sources;
use difa_store::{Store, StoredTest};
use std::path::PathBuf;

/// A mistake in the command line that its parser cannot see. Exits with 2.
#[derive(Debug)]
pub struct UsageError(pub String);

impl std::fmt::Display for UsageError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

#[derive(clap::Args)]
pub struct StoreOption {
    /// The store [default: $DIFA_STORE, else as in difa.toml, else the nearest .difa here or above, else a new .difa here]
    #[arg(long, global = true, value_name = "DIR")]
    store: Option<PathBuf>,
}

impl StoreOption {
    pub fn named(&self) -> Option<&PathBuf> {
        self.store.as_ref()
    }

    /// The flag and the variable come before the file.
    pub fn fall_back_on(&mut self, of_settings: Option<PathBuf>) {
        if self.store.is_none() && std::env::var_os("DIFA_STORE").is_none_or(|path| path.is_empty()) {
            self.store = of_settings;
        }
    }

    pub fn at(path: PathBuf) -> Self {
        Self { store: Some(path) }
    }

    pub fn path(&self) -> PathBuf {
        self.store.clone().unwrap_or_else(Store::default_path)
    }

    pub fn open(&self) -> Result<Store> {
        Ok(Store::open(&self.path())?)
    }

    /// Opens the store and lists its tests, with a warning for each damaged one.
    pub fn open_with_tests(&self) -> Result<(Store, Vec<StoredTest>)> {
        let store = self.open()?;
        let listing = store.list()?;
        listing.damaged.iter().for_each(|error| eprintln!("warning: {error}"));
        Ok((store, listing.tests))
    }

    /// For a command that compares tests.
    pub fn suite(&self, profile: &ProfileOption) -> Result<Suite> {
        let (store, tests) = self.open_with_tests()?;
        warn_of_recompiling(&store, &Vec::from_iter(tests.iter().map(|test| &test.header)));
        profile.suite_of(store, tests)
    }
}

pub fn profile_help(offered: ProfileTypes, note: &str) -> String {
    format!("Profile types, comma-separated: {}, basic, full{note}", offered.listed())
}

/// `--profile`, for commands that read.
#[derive(clap::Args)]
pub struct ProfileOption {
    #[arg(long, value_name = "LIST", help = profile_help(ProfileTypes::all(), " [default: all stored]"))]
    profile: Option<ProfileTypes>,
}

impl ProfileOption {
    /// For a command that needs these types, whatever else the store has.
    pub fn of(types: ProfileTypes) -> Self {
        Self { profile: Some(types) }
    }

    /// For a command that has listed the store itself.
    pub fn suite_of(&self, store: Store, tests: Vec<StoredTest>) -> Result<Suite> {
        Suite::new(store, tests, self.profile, &TERMINAL)
    }

    pub fn is_given(&self) -> bool {
        self.profile.is_some()
    }

    /// The types to read, given those that were collected.
    pub fn resolve(&self, collected: ProfileTypes) -> Result<ProfileTypes> {
        let wanted = self.profile.unwrap_or(collected);
        require_types(wanted, collected)?;
        Ok(wanted)
    }
}

#[derive(clap::Args)]
pub struct AssertionsOption {
    /// A further method that asserts, such as 'Approvals.verify*'; repeatable
    #[arg(long, value_name = "PATTERN")]
    pub assertions: Vec<String>,
}

impl AssertionsOption {
    pub fn checks(&self, store: &Store, tests: &[StoredTest]) -> Result<SuiteChecks> {
        let checker = Checker::new(store, &self.assertions);
        let checks = SuiteChecks::of(&checker, tests)?;
        for pattern in checker.unmatched_patterns() {
            eprintln!("warning: no test called a method that matches --assertions {}", one_line(pattern));
        }
        if checks.unjudged_tests > 0 {
            eprintln!(
                "warning: the methods run by {} without whole, current slices are not judged: record with `run --resume`",
                counted(checks.unjudged_tests, "test")
            );
        }
        Ok(checks)
    }
}

#[derive(clap::Args)]
pub struct SourceOption {
    /// A folder or jar of sources; repeatable. Those of a Maven or Gradle build are found unaided
    #[arg(long, value_name = "PATH")]
    source: Vec<PathBuf>,
}

impl SourceOption {
    pub fn open(&self) -> Result<Sources> {
        Sources::open(&self.source, &std::env::current_dir()?)
    }
}
