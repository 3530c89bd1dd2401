use crate::options::{AssertionsOption, ProfileOption, StoreOption, UsageError};
use anyhow::{Result, bail};
use std::path::PathBuf;
use std::process::ExitCode;

/// Unless `--profile` asks for them, more cells than this are taken for a mistake: they fill some 20 GB.
const UNASKED_CELLS: u64 = 100_000_000;

/// Write the test-by-feature matrix, or line and branch coverage, for other tools
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile export --to tsv --profile mc --output methods.tsv
  difa-profile export --to mtx --profile basic --output suite.mtx
  difa-profile export --to lcov --output lcov.info
  difa-profile export --to lcov --checked --output checked.info")]
pub struct Export {
    /// The format
    #[arg(long, value_enum, ignore_case = true)]
    to: Target,
    /// The file to write
    #[arg(long, value_name = "PATH")]
    output: PathBuf,
    /// With --to lcov: count the lines that `unchecked` lists as not covered
    #[arg(long)]
    checked: bool,
    #[command(flatten)]
    assertions: AssertionsOption,
    #[command(flatten)]
    profile: ProfileOption,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Target {
    /// The columns test, feature and count, which `import` reads
    Tsv,
    /// Matrix Market, with the names of its rows and columns in two files beside it
    Mtx,
    /// The whole suite's line and branch coverage
    Lcov,
}

impl Export {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        if self.checked && self.to != Target::Lcov || !self.checked && !self.assertions.assertions.is_empty() {
            bail!(UsageError("--checked needs `--to lcov`, and --assertions needs --checked".into()));
        }
        let suite = store.suite(&self.profile)?;
        if self.to != Target::Lcov && !self.profile.is_given() && difa_exchange::has_more_cells(&suite, UNASKED_CELLS)?
        {
            bail!(
                "the matrix has over 100 million cells: choose fewer types with --profile, or export it all with \
                 `--profile {}`",
                suite.types
            );
        }
        let summary = match self.to {
            Target::Tsv => difa_exchange::write_tsv(&suite, &self.output)?,
            Target::Mtx => difa_exchange::write_mtx(&suite, &self.output)?,
            Target::Lcov => {
                let checks = self.checked.then(|| self.assertions.checks(&suite.store, &suite.tests)).transpose()?;
                difa_exchange::write_lcov(&suite, checks.as_ref(), &self.output)?
            }
        };
        eprintln!("Wrote {}. {summary}", self.output.display());
        Ok(ExitCode::SUCCESS)
    }
}
