use crate::options::StoreOption;
use anyhow::Result;
use difa_model::counted;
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
        let patterns: Vec<_> = self.patterns.iter().map(|pattern| difa_exchange::name_meant(pattern, &store)).collect();
        let count = difa_selection::suite::forget(&store, &patterns, self.damaged)?;
        eprintln!("Dropped {}.", counted(count, "test"));
        Ok(ExitCode::SUCCESS)
    }
}
