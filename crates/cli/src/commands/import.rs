use crate::options::StoreOption;
use crate::terminal::{TERMINAL, progress_bar};
use anyhow::Result;
use difa_exchange::Imported;
use difa_store::Store;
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
        let imported = Imported::read(&self.file, &TERMINAL)?;
        let store = Store::open_or_create(&store.path())?;
        let bar = progress_bar("Saving", imported.test_count() as u64);
        imported.save(&store, || bar.inc(1))?;
        drop(bar);
        eprintln!("Tests imported: {}. Features: {}.", imported.test_count(), imported.feature_count());
        eprintln!("Next: `difa-profile select --profile imported`");
        Ok(ExitCode::SUCCESS)
    }
}
