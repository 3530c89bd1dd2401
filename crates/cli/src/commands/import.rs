use crate::exchange;
use crate::options::StoreOption;
use crate::suite::progress_bar;
use anyhow::Result;
use difa_model::{NamedCounts, Profile, ProfileType, ProfileTypes, TestHeader};
use difa_store::{Store, StoreError};
use rayon::prelude::*;
use std::path::PathBuf;
use std::process::ExitCode;

/// Add another tool's profiles to the store, as the type `imported`
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile import coverage.csv     # columns test, feature and optionally count
  difa-profile import lcov.info        # LCOV, with a TN: line before each test
  difa-profile import branches.txt     # line N holds the feature numbers of test N")]
pub struct Import {
    /// A table, an LCOV tracefile, or a line of feature numbers for each test
    file: PathBuf,
}

impl Import {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        // The whole file is read first, so that a mistake in it leaves the store as it was.
        let imported = exchange::read(&self.file)?;
        let store = Store::open_or_create(&store.path())?;
        let bar = progress_bar("Saving", imported.test_count() as u64);
        (0..imported.test_count()).into_par_iter().try_for_each(|test| {
            bar.inc(1);
            save(&store, imported.name(test), imported.features(test))
        })?;
        drop(bar);
        eprintln!("Tests imported: {}. Features: {}.", imported.test_count(), imported.feature_count());
        eprintln!("Next: `difa-profile select --profile imported`");
        Ok(ExitCode::SUCCESS)
    }
}

/// A test that was recorded under the same name keeps what it has.
fn save(store: &Store, name: &str, imported: NamedCounts) -> Result<()> {
    let (mut header, profile) = match store.header(name) {
        Err(StoreError::NoSuchTest(_)) => (TestHeader::new(name, ProfileTypes::NONE), Profile::default()),
        header => (header?, store.profile(name, ProfileTypes::FULL)?),
    };
    if header.types.intersection(ProfileTypes::FULL).is_empty() {
        header = TestHeader::new(name, ProfileTypes::NONE);
    }
    header.types = header.types.union(ProfileType::Imported.into());
    Ok(store.save_test(&header, &Profile { imported, ..profile })?)
}
