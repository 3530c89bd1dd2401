use crate::filtering::{SelectOptions, report_commands, summarise};
use crate::options::{AssertionsOption, ProfileOption, SourceOption, StoreOption};
use crate::output::require_folder_of;
use crate::terminal::{TERMINAL, warn_of_recompiling};
use anyhow::{Context, Result, ensure};
use difa_exchange::read_defects;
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
    assertions: AssertionsOption,
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    options: SelectOptions,
}

impl Report {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        self.options.check_technique()?;
        require_folder_of(&self.output)?;
        let commands = report_commands(&self.options, store);
        let store = store.open()?;
        let listing = store.list()?;
        listing.damaged.iter().for_each(|error| eprintln!("warning: {error}"));
        ensure!(!listing.tests.is_empty(), "the store has no tests: record some with `difa-profile run`");
        let recompiled = warn_of_recompiling(&store, &Vec::from_iter(listing.tests.iter().map(|test| &test.header)));
        let suite = self.profile.suite_of(store, listing.tests)?;
        let mut sources = self.sources.open()?;
        let defects = self.defects.as_ref().map(|path| read_defects(path, &suite)).transpose()?;
        let plan = self.options.plan(&suite)?;

        let features = suite.features()?;
        let matrix = difa_selection::suite::Clustering::overview_matrix(&suite, &features)?;
        let selection = plan.choose(&suite, &features)?;
        let report = difa_report::Report {
            suite: &suite,
            features: &features,
            matrix: &matrix,
            plan: &plan,
            selection: &selection,
            commands,
            assertions: &self.assertions.assertions,
            recompiled: recompiled.as_ref(),
        };
        let (html, edits) = report.html(defects.as_ref(), &listing.damaged, &mut sources)?;
        std::fs::write(&self.output, html).with_context(|| format!("cannot write {}", self.output.display()))?;
        TERMINAL.tell_of_edits(&edits);
        summarise(&suite, &features, &plan, &selection);
        eprintln!("Open {} in a browser.", self.output.display());
        Ok(ExitCode::SUCCESS)
    }
}
