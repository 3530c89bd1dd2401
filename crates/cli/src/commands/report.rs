use crate::filtering::{SelectOptions, read_defects};
use crate::options::{ProfileOption, SourceOption, StoreOption};
use crate::output::require_folder_of;
use crate::reporting::Reporter;
use crate::suite::Suite;
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use std::process::ExitCode;

/// Write a page that shows a selection and the reasons for it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile report --output report.html
  difa-profile report --output report.html --budget 10% --defects defects.csv --source app-sources.jar")]
pub struct Report {
    /// Where to write the page, which needs no other file and no network
    #[arg(long, value_name = "FILE.html")]
    output: PathBuf,
    /// Also plot the defects that each technique reveals: a table of `test` and `defect`, or PIT's mutations.xml
    #[arg(long, value_name = "FILE")]
    defects: Option<PathBuf>,
    #[command(flatten)]
    sources: SourceOption,
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    options: SelectOptions,
}

impl Report {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        self.options.check_technique()?;
        require_folder_of(&self.output)?;
        let store = store.open()?;
        let listing = store.list()?;
        listing.damaged.iter().for_each(|error| eprintln!("warning: {error}"));
        ensure!(!listing.tests.is_empty(), "the store has no tests: record some with `difa-profile run`");
        let suite = Suite::of(store, listing.tests, &self.profile)?;
        let mut sources = self.sources.open()?;
        let defects = self.defects.as_ref().map(|path| read_defects(path, &suite)).transpose()?;

        let features = suite.features()?;
        let selection = self.options.choose(&suite, &features)?;
        let reporter = Reporter { suite: &suite, features: &features, options: &self.options, selection: &selection };
        let html = reporter.page(defects.as_ref(), &listing.damaged, &mut sources)?.to_html();
        std::fs::write(&self.output, html).with_context(|| format!("cannot write {}", self.output.display()))?;
        eprintln!("{}\nOpen {} in a browser.", selection.summary(&suite, &features), self.output.display());
        Ok(ExitCode::SUCCESS)
    }
}
