use crate::options::{SourceOption, StoreOption};
use crate::output::{Format, FormatOption, Table};
use crate::retracing::{ScratchStore, TestCommand, has_slices};
use crate::settings::Settings;
use crate::terminal::TERMINAL;
use anyhow::{Context, Result, ensure};
use difa_diagnosis::locate::{Cause, Ranking, Runners, Suspect, Verdicts, locate, root_cause};
use difa_model::{ProfileTypes, counted, one_line};
use difa_selection::explanation::Reach;
use difa_selection::suite::{Listener, Suite};
use difa_sources::Sources;
use std::io::{BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

const LISTED_TESTS: usize = 3;
const MESSAGE_CHARACTERS: usize = 160;

/// Rank the source lines by how likely each is to be the fault behind the failing tests
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile locate
  difa-profile locate -- mvn test
  difa-profile locate --test 'shop.CartTest#adds' --top 20
  difa-profile locate --verdicts verdicts.csv --source parser-sources.jar --format tsv")]
pub struct Locate {
    /// Explain this test, whatever its outcome; repeatable [default: all that failed]
    #[arg(long)]
    test: Vec<String>,
    /// A table of `test` and `verdict` (pass or fail), which overrules the stored outcomes
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,
    /// How many lines to print for each cause
    #[arg(long, value_name = "N", default_value = "10")]
    top: NonZeroUsize,
    /// How to rank
    #[arg(long, value_enum, default_value_t = By::Evidence, ignore_case = true)]
    by: By,
    #[command(flatten)]
    sources: SourceOption,
    #[command(flatten)]
    output: FormatOption,
    /// The test command, to trace in full the failing tests that lack slices. For items, it has {}
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    /// All that the store has: slices, exceptions, rare features and changes
    Evidence,
    /// Ochiai's coefficient of each block, for all failures together
    Ochiai,
}

impl Locate {
    pub fn execute(self, store: &StoreOption, settings: &Settings) -> Result<ExitCode> {
        let mut sources = self.sources.open()?;
        let stored = suite_in(store)?;
        let scratch = self.trace(&stored, settings)?;
        let suite = scratch.as_ref().map_or(Ok(stored), |scratch| suite_in(&scratch.option()))?;
        let verdicts = match scratch {
            Some(_) => self.verdicts(&suite).context("the failing tests passed when they ran again")?,
            None => self.verdicts(&suite)?,
        };
        let ranking = if matches!(self.by, By::Ochiai) { Ranking::Ochiai } else { Ranking::Evidence };
        let runners = Runners::among(&suite, &verdicts);
        let mut located = locate(&suite.store, verdicts, ranking, self.top.get())?;
        if ranking == Ranking::Evidence {
            runners.recount(&mut located, &Reach::of_lines(&suite)?);
        }
        match self.output.format {
            Format::Text => print_text(&located.causes, &mut sources)?,
            format => print_table(&located.causes, format)?,
        }
        for cause in located.causes.iter().filter(|cause| cause.suspects.is_empty()) {
            TERMINAL
                .note(&format!("{} ran no traced code of the program: `show` prints the exception", tests_of(cause)));
        }
        for cause in &located.causes {
            let header = suite.store.header(&cause.tests[0].0)?;
            let builds =
                suite.store.classes_of(&header.name)?.into_iter().map(|class| suite.store.class(class.checksum));
            let mut classes = builds.collect::<Result<Vec<_>, _>>()?;
            classes.retain(|class| cause.suspects.iter().any(|it| it.site.file == class.source_path()));
            TERMINAL.tell_of_edits(&sources.edits(&classes, header.recorded_at)?);
        }
        located.notes.iter().for_each(|note| TERMINAL.note(note));
        Ok(ExitCode::SUCCESS)
    }

    fn verdicts<'s>(&self, suite: &'s Suite) -> Result<Verdicts<'s>> {
        let has_failed = self.verdicts.as_deref().map(|path| difa_exchange::read_verdicts(path, suite)).transpose()?;
        let named = self.test.iter().map(|test| difa_exchange::find_test(test, suite)).collect::<Result<Vec<_>>>()?;
        let verdicts = Verdicts::given(&suite.tests, &has_failed.unwrap_or_default(), &named);
        ensure!(
            verdicts.has_failures(),
            "no test has failed: if one gave a wrong result, name it with --test or in a table for --verdicts"
        );
        Ok(verdicts)
    }

    /// `None` if there is no command, or the store has the slices.
    fn trace(&self, suite: &Suite, settings: &Settings) -> Result<Option<ScratchStore>> {
        if self.command.is_empty() {
            return Ok(None);
        }
        let failing = self.verdicts(suite)?.into_explained().filter_map(|name| suite.find(name));
        let wanted: Vec<_> = failing.filter(|&test| !has_slices(&suite.tests[test])).collect();
        if wanted.is_empty() {
            return Ok(None);
        }
        let (command, scratch) = (TestCommand { settings, words: &self.command }, ScratchStore::copy_of(&suite.store)?);
        command.trace((&suite.store, &suite.tests), wanted, ProfileTypes::FULL, &scratch)?;
        Ok(Some(scratch))
    }
}

/// The tests need not share their types.
fn suite_in(store: &StoreOption) -> Result<Suite> {
    let (store, tests) = store.open_with_tests()?;
    Ok(Suite { store, tests, types: ProfileTypes::NONE, listener: &TERMINAL })
}

fn tests_of(cause: &Cause) -> String {
    let first = one_line(&cause.tests[0].0);
    if cause.tests.len() == 1 { first } else { format!("{first} and {}", counted(cause.tests.len() - 1, "other")) }
}

fn shortened(message: &str) -> String {
    let words = message.split_whitespace().collect::<Vec<_>>().join(" ");
    one_line(&words.chars().take(MESSAGE_CHARACTERS).collect::<String>())
}

fn print_table(causes: &[Cause], format: Format) -> Result<()> {
    let mut table = Table::new(format, &["rank", "file", "line", "statement", "score", "reason"])?;
    for cause in causes {
        let whose = if causes.len() > 1 { format!("; explains {}", tests_of(cause)) } else { String::new() };
        for (rank, Suspect { site, score, reason, .. }) in (1..).zip(&cause.suspects) {
            let score: f64 = format!("{score:.5e}").parse()?;
            let (file, statement, reason) = (site.file.as_str(), site.statement.as_str(), format!("{reason}{whose}"));
            table.row(&[rank.into(), file.into(), site.line.into(), statement.into(), score.into(), reason.into()])?;
        }
    }
    table.finish()
}

fn print_text(causes: &[Cause], sources: &mut Sources) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    for (number, cause) in (1..).zip(causes) {
        let title = if causes.len() > 1 { format!("Cause {number} of {}: ", causes.len()) } else { String::new() };
        writeln!(out, "{}{title}{}", if number > 1 { "\n" } else { "" }, counted(cause.tests.len(), "failing test"))?;
        for (test, failure) in cause.tests.iter().take(LISTED_TESTS) {
            writeln!(out, "  {}", one_line(test))?;
            if let Some(failure) = failure {
                writeln!(out, "    {}", shortened(&failure.message))?;
                root_cause(failure).map_or(Ok(()), |cause| writeln!(out, "    Caused by: {}", shortened(cause)))?;
            }
        }
        if cause.tests.len() > LISTED_TESTS {
            writeln!(out, "  and {} more", cause.tests.len() - LISTED_TESTS)?;
        }
        writeln!(out)?;
        for (rank, Suspect { site, score, reason, .. }) in (1..).zip(&cause.suspects) {
            let place = site.line.map_or_else(|| site.statement.clone(), |line| format!("{}:{line}", site.file));
            writeln!(out, "{rank:>3}. {}  ({score:.2})", one_line(&place))?;
            if let Some(line) = site.line {
                writeln!(out, "       {}", one_line(sources.line(&site.file, line)?.unwrap_or(&site.statement)))?;
            }
            writeln!(out, "       {}", one_line(reason))?;
        }
    }
    Ok(out.flush()?)
}
