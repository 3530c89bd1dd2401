use crate::options::{AssertionsOption, SourceOption, StoreOption};
use crate::output::{Format, Table};
use crate::retracing::{ScratchStore, TestCommand, has_slices};
use crate::reviewing::Reviewing;
use crate::settings::Settings;
use crate::terminal::TERMINAL;
use anyhow::{Result, ensure};
use difa_diagnosis::checks::{CheckedStatement, Emptiness, SuiteChecks, Verdict, tests_of_classes};
use difa_diagnosis::review::{Gap, GapKind};
use difa_model::{ProfileType, counted, one_line};
use difa_sources::Sources;
use std::io::{BufWriter, Write};
use std::process::ExitCode;

/// Print the source lines that tests run, but whose effects reach no assertion
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile unchecked
  difa-profile unchecked --include 'shop.Cart*' --assertions 'Approvals.verify*'
  difa-profile unchecked --include 'shop.Cart*' --format tsv -- mvn test
  difa-profile unchecked --since origin/main --format sarif -- mvn test > unchecked.sarif")]
pub struct Unchecked {
    /// Only the classes that match, with the wildcards * and ?; repeatable
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,
    #[command(flatten)]
    assertions: AssertionsOption,
    #[command(flatten)]
    sources: SourceOption,
    /// Only the lines changed since this git revision, with those that no test runs
    #[arg(long, value_name = "REV", conflicts_with_all = ["source", "include"])]
    since: Option<String>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: LinesFormat,
    /// The test command, to trace in full the tests that reach those lines. With --since, it runs under the gate first
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum LinesFormat {
    /// For people
    #[default]
    Text,
    /// Tab-separated, with a header row
    Tsv,
    /// An array of objects
    Json,
    /// For a code host to show on the diff
    Sarif,
}

impl LinesFormat {
    fn table(self) -> Format {
        if self == Self::Json { Format::Json } else { Format::Tsv }
    }
}

impl Unchecked {
    pub fn execute(self, store: &StoreOption, settings: &Settings) -> Result<ExitCode> {
        if let Some(revision) = &self.since {
            let reviewing = Reviewing { store, settings, assertions: &self.assertions, command: &self.command };
            let (gaps, sentence) = reviewing.gaps_since(revision)?;
            print_gaps(&gaps, self.format)?;
            eprintln!("{sentence}");
            return Ok(ExitCode::SUCCESS);
        }
        let scratch = self.trace(store, settings)?;
        let (store, tests) =
            scratch.as_ref().map_or_else(|| store.open_with_tests(), |it| it.option().open_with_tests())?;
        let mut sources = self.sources.open()?;
        let mut checks = self.assertions.checks(&store, &tests)?;
        if !self.include.is_empty() {
            checks.keep_classes(&self.include);
            ensure!(
                !checks.statements.is_empty(),
                "no class that the tests ran matches --include {}: a pattern must match a class's whole name, as \
                 'org.example.*' does",
                one_line(&self.include.join(" "))
            );
        }
        if self.format == LinesFormat::Sarif {
            writeln!(std::io::stdout(), "{:#}", difa_exchange::sarif_of_checks(&checks)?)?;
        } else if self.format == LinesFormat::Text {
            let mut out = BufWriter::new(std::io::stdout().lock());
            print_lines(&checks, &mut sources, &mut out)?;
            print_summary(&checks, &mut out)?;
            out.flush()?;
        } else {
            let mut table = Table::new(self.format.table(), &["file", "line", "statement", "tests"])?;
            for it in checks.worst_classes().into_iter().flat_map(unchecked_in) {
                table.row(&[it.file.as_str().into(), it.line().into(), it.name().into(), it.tests.into()])?;
            }
            table.finish()?;
            print_summary(&checks, &mut BufWriter::new(std::io::stderr().lock()))?;
        }
        let classes = checks.worst_classes().into_iter().map(|class| store.class(class[0].build));
        let recorded_at = tests.iter().map(|test| test.header.recorded_at).max().unwrap_or_default();
        TERMINAL.tell_of_edits(&sources.edits(&classes.collect::<Result<Vec<_>, _>>()?, recorded_at)?);
        let [unchecked, unknown, checked] =
            [Verdict::Unchecked, Verdict::Unknown, Verdict::Checked].map(|it| count(&checks.statements, it));
        eprint!(
            "No test checks {unchecked} of the {} that the tests run.",
            counted(unchecked + unknown + checked, "statement")
        );
        let unseen = format!(" {unknown} more may be checked out of our sight, and are not listed.");
        eprintln!("{}", if unknown > 0 { &unseen } else { "" });
        Ok(ExitCode::SUCCESS)
    }

    /// `None` if there is no command, or the store has the slices.
    fn trace(&self, store: &StoreOption, settings: &Settings) -> Result<Option<ScratchStore>> {
        if self.command.is_empty() {
            return Ok(None);
        }
        let (store, tests) = store.open_with_tests()?;
        let wanted = tests_of_classes(&store, &tests, &self.include)?;
        if wanted.iter().all(|&test| has_slices(&tests[test])) {
            return Ok(None);
        }
        let (command, scratch) = (TestCommand { settings, words: &self.command }, ScratchStore::new()?);
        command.trace((&store, &tests), wanted, ProfileType::Slicep.into(), &scratch)?;
        Ok(Some(scratch))
    }
}

fn print_gaps(gaps: &[Gap], format: LinesFormat) -> Result<()> {
    let verdict = |gap: &Gap| if gap.kind == GapKind::NotRun { "not run" } else { "unchecked" };
    match format {
        LinesFormat::Sarif => writeln!(std::io::stdout(), "{:#}", difa_exchange::sarif_of_gaps(gaps))?,
        LinesFormat::Text => {
            for file in gaps.chunk_by(|a, b| a.path == b.path) {
                let lines =
                    file.iter().map(|gap| format!("  {:>6}  {:9}  {}\n", gap.line, verdict(gap), one_line(&gap.text)));
                writeln!(std::io::stdout(), "{}\n{}", one_line(&file[0].path), String::from_iter(lines))?;
            }
        }
        _ => {
            let mut table = Table::new(format.table(), &["file", "line", "statement", "tests", "verdict", "path"])?;
            for it @ Gap { file, line, statement, tests, path, .. } in gaps {
                table.row(&[
                    file.as_str().into(),
                    (*line).into(),
                    statement.as_str().into(),
                    (*tests).into(),
                    verdict(it).into(),
                    path.as_str().into(),
                ])?;
            }
            table.finish()?;
        }
    }
    Ok(())
}

fn count(statements: &[CheckedStatement], verdict: Verdict) -> usize {
    statements.iter().filter(|it| it.verdict == verdict).count()
}

fn unchecked_in(class: &[CheckedStatement]) -> impl Iterator<Item = &CheckedStatement> {
    class.iter().filter(|it| it.verdict == Verdict::Unchecked)
}

fn print_lines(checks: &SuiteChecks, sources: &mut Sources, out: &mut impl Write) -> Result<()> {
    for class in checks.worst_classes() {
        writeln!(out, "{}  ({})", one_line(&class[0].class), one_line(&class[0].file))?;
        for statement in unchecked_in(class) {
            let source = statement.line().map(|line| sources.line(&statement.file, line)).transpose()?.flatten();
            let text =
                one_line(&source.map_or_else(|| format!("{}{}", statement.signature, statement.place), str::to_owned));
            let line = statement.line().map(|line| line.to_string()).unwrap_or_default();
            writeln!(out, "  {line:>6}  {:11} {text}", counted(statement.tests, "test"))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn print_summary(checks: &SuiteChecks, out: &mut impl Write) -> Result<()> {
    let classes = checks.worst_classes();
    if !classes.is_empty() {
        writeln!(out, "Unchecked  of those run  Class")?;
    }
    for class in classes {
        let (unchecked, run) = (count(class, Verdict::Unchecked), class.len() - count(class, Verdict::Idle));
        writeln!(out, "{unchecked:>9}  {run:>6} {:>4}%  {}", 100 * unchecked / run, one_line(&class[0].class))?;
    }
    if !checks.empty_tests.is_empty() {
        writeln!(out, "\nTests that assert nothing about the program ({}):", checks.empty_tests.len())?;
    }
    for (test, emptiness) in &checks.empty_tests {
        let why = match emptiness {
            Emptiness::NoAssertion => "it reaches no assertion",
            Emptiness::Unrelated => "nothing that it runs of the program reaches its assertions",
        };
        writeln!(out, "  {}: {why}", one_line(test))?;
    }
    Ok(())
}
