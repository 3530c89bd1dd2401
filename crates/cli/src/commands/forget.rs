use crate::filtering::counted;
use crate::options::StoreOption;
use crate::output::one_line;
use anyhow::{Result, bail};
use difa_model::matches_wildcard;
use difa_store::StoreError;
use std::collections::BTreeSet;
use std::process::ExitCode;

/// Drop tests from the store
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile forget inputs/a.xml
  difa-profile forget 'com.example.SlowTest#*'
  difa-profile forget --damaged")]
pub struct Forget {
    /// A test's name; or a pattern, in which * is any text and ? is any character
    #[arg(value_name = "PATTERN", required_unless_present = "damaged")]
    patterns: Vec<String>,
    /// Drop the tests that cannot be read
    #[arg(long)]
    damaged: bool,
}

impl Forget {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        let store = store.open()?;
        let listing = store.list()?;
        let damaged_names = listing.damaged.iter().filter_map(|error| match error {
            StoreError::DamagedTest { name, .. } => Some(name),
            _ => None,
        });
        let known: Vec<_> = listing.tests.iter().map(|test| &test.header.name).chain(damaged_names).collect();
        let mut names = BTreeSet::new();
        for pattern in &self.patterns {
            // A name may itself hold `*` or `?`, and then means that test alone.
            let matching: Vec<_> = match store.has_test(pattern) {
                true => vec![pattern],
                false => known.iter().copied().filter(|name| matches_wildcard(pattern, name)).collect(),
            };
            if matching.is_empty() {
                bail!("no test matches `{}`, so nothing was dropped: see `difa-profile list`", one_line(pattern));
            }
            names.extend(matching);
        }
        let mut count = if self.damaged { store.remove_damaged(&listing)? } else { 0 };
        for name in names.into_iter().filter(|name| store.has_test(name)) {
            store.remove_test(name)?;
            count += 1;
        }
        eprintln!("Dropped {}.", counted(count, "test"));
        Ok(ExitCode::SUCCESS)
    }
}
