use crate::filtering::{SelectOptions, SelectionFormatOption, print_verdicts, summarise};
use crate::options::{ProfileOption, SourceOption, StoreOption, UsageError};
use crate::output::{Format, print_text};
use anyhow::Result;
use difa_exchange::find_test;
use difa_model::ProfileType;
use difa_selection::explanation::{Explanation, Reach, Status, kept_reasons};
use difa_selection::suite::{MAX_PRESENCE_BYTES, Selection, SelectionPlan, Suite};
use std::process::ExitCode;

/// Print the tests worth running or auditing, best first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile select                              # few tests that keep every feature
  difa-profile select --budget 10% --format tsv    # the best tenth, with reasons
  difa-profile select --budget 10% --explain CartTest.adds
  difa-profile select --dropped                    # the others, with the tests that cover each
  difa-profile select --profile bbe --exact
  difa-profile select --by coverage --budget 90s --keep-failures
  difa-profile select --by cluster --budget 40 --given audited.txt
  difa-profile select --format surefire > skip.txt && mvn test -Dsurefire.excludesFile=\"$PWD/skip.txt\"
  difa-profile select --format gradle > skip.gradle && gradle test --init-script skip.gradle")]
pub struct Select {
    /// Say instead why this test is kept or dropped, what stands in for it, and what is lost with it
    #[arg(long, value_name = "TEST")]
    explain: Option<String>,
    /// List instead every dropped test, with the kept tests that cover it
    #[arg(long, conflicts_with = "explain")]
    dropped: bool,
    #[command(flatten)]
    sources: SourceOption,
    #[command(flatten)]
    profile: ProfileOption,
    #[command(flatten)]
    output: SelectionFormatOption,
    #[command(flatten)]
    options: SelectOptions,
}

impl Select {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        self.options.check()?;
        let verdict_format = (self.dropped || self.explain.is_some()).then(|| self.verdict_format()).transpose()?;
        let suite = store.suite(&self.profile)?;
        let explained = self.explain.as_ref().map(|name| find_test(name, &suite)).transpose()?;
        let sources = explained.map(|_| self.sources.open()).transpose()?;
        let plan = SelectionPlan { companions: self.output.companions(&suite.tests), ..self.options.plan(&suite)? };
        let features = suite.features()?;
        let selection = plan.choose(&suite, &features)?;
        if let Some(format) = verdict_format {
            let (presence, reach) = (features.presence(MAX_PRESENCE_BYTES)?, Reach::of_all(&suite)?);
            let explanation = Explanation::new(&suite, &plan, &selection, &presence, &reach);
            let dropped = (0..suite.tests.len()).filter(|&test| explanation.status(test) == Status::Dropped);
            match explained.zip(sources) {
                Some((test, mut sources)) if format == Format::Text => {
                    print_text(explanation.text(test, &mut sources)?)
                }
                Some((test, _)) => print_verdicts(format, &suite, &explanation, &[test]),
                None => print_verdicts(format, &suite, &explanation, &Vec::from_iter(dropped)),
            }?;
        } else {
            let tests = selection.chosen.iter().map(|choice| choice.test);
            self.output.print(&suite.tests, tests.zip(self.reasons(&suite, &selection)?))?;
            plan.smaller_selections(&suite, &features, &selection)?.inspect(|advice| eprintln!("{advice}"));
        }
        summarise(&suite, &features, &plan, &selection);
        Ok(ExitCode::SUCCESS)
    }

    fn verdict_format(&self) -> Result<Format, UsageError> {
        let message = "--explain and --dropped run no tests: give --format text, tsv or json";
        self.output.format.table().ok_or_else(|| UsageError(message.into()))
    }

    /// Lines are read only for a format that prints them, and imported profiles have none.
    fn reasons(&self, suite: &Suite, selection: &Selection) -> Result<Vec<String>> {
        let has_reasons = matches!(self.output.format.table(), Some(Format::Tsv | Format::Json));
        let names_code = has_reasons && !suite.types.contains(ProfileType::Imported);
        Ok(kept_reasons(suite, selection, &Reach::of(suite, selection.settled().filter(|_| names_code))?))
    }
}
