//! Options that several commands share.

use anyhow::{Result, bail};
use difa_model::{ProfileType, ProfileTypes};
use difa_query::Sources;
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
    /// The store [default: $DIFA_STORE, else the nearest .difa here or above, else a new .difa here]
    #[arg(long, global = true, value_name = "DIR")]
    store: Option<PathBuf>,
}

impl StoreOption {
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
}

/// `--profile`, for commands that read.
#[derive(clap::Args)]
pub struct ProfileOption {
    /// Profile types, comma-separated: mc, mcp, bb, bbe, dup, ifp, slicep, imported, basic, full [default: all stored]
    #[arg(long, value_name = "LIST")]
    profile: Option<ProfileTypes>,
}

impl ProfileOption {
    /// For a command that needs these types, whatever else the store has.
    pub fn of(types: ProfileTypes) -> Self {
        Self { profile: Some(types) }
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

/// Fails with the remedy unless every `wanted` type was collected.
pub fn require_types(wanted: ProfileTypes, collected: ProfileTypes) -> Result<()> {
    let missing = wanted.without(collected);
    if missing.contains(ProfileType::Imported) {
        bail!("there are no imported profiles: add some with `difa-profile import FILE`");
    }
    if !missing.is_empty() {
        let types = wanted.union(collected).intersection(ProfileTypes::FULL);
        bail!("{missing} was not collected: record the tests again with `difa-profile run --profile {types} -- ...`");
    }
    Ok(())
}
