use crate::explain_test;
use crate::filtering::SelectionFormatOption;
use crate::options::StoreOption;
use anyhow::{Result, bail, ensure};
use difa_impact::{Due, Present, Rules, due};
use difa_model::{counted, one_line};
use difa_project::Layout;
use difa_selection::techniques::Budget;
use difa_store::{Listing, State, StoredTest};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

const SHOWN_CAUSES: usize = 3;

/// Print the tests that are new, failed last time, or that a change can affect, likeliest to fail first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mvn test-compile && difa-profile affected --format tsv
  difa-profile affected --format surefire > skip.txt && mvn test -Dsurefire.excludesFile=\"$PWD/skip.txt\"
  difa-profile affected --budget 10%
  difa-profile affected --explain 'shop.CartTest#adds'
  difa-profile affected --classes app.jar --classes test-classes")]
pub struct Affected {
    /// The new classes, of the tests too: a folder or a jar; repeatable [default: Maven's and Gradle's class folders]
    #[arg(long, value_name = "PATH")]
    classes: Vec<PathBuf>,
    /// The most to print: a count (50), a share of the suite (10%) or a time (90s)
    #[arg(long)]
    budget: Option<Budget>,
    /// Say why this test is due or skipped. Name it as Maven, Gradle or an IDE does
    #[arg(long, value_name = "TEST", conflicts_with_all = ["budget", "format"])]
    explain: Option<String>,
    #[command(flatten)]
    output: SelectionFormatOption,
}

impl Affected {
    pub fn execute(mut self, store: &StoreOption, rules: &Arc<Rules>) -> Result<ExitCode> {
        let store = store.open()?;
        let Listing { mut tests, damaged } = store.list()?;
        // Leaving it out would look as if it were not affected.
        if let Some(damaged) = damaged.first() {
            bail!("{damaged}");
        }
        ensure!(!tests.is_empty(), "the store has no tests: record some with `difa-profile run`");
        let here = std::env::current_dir()?;
        if self.classes.is_empty() {
            self.classes = Layout::around(&here).class_folders();
            ensure!(!self.classes.is_empty(), "no Maven or Gradle classes are here: compile first, or give --classes");
        }
        let (headers, present) = (
            Vec::from_iter(tests.iter().map(|test| &test.header)),
            Present::of_classes(&here, &self.classes, rules.clone())?,
        );
        let found = due(&store, &headers, &present)?;
        warn_of_gaps(&found);
        tests.extend(found.new_tests.iter().map(|header| StoredTest { header: header.clone(), state: State::Ok }));
        if let Some(test) = &self.explain {
            return explain_test::print(&store, tests, &found, &present, test).map(|()| ExitCode::SUCCESS);
        }
        let companions = self.budget.and_then(|_| self.output.companions(&tests));
        let headers = Vec::from_iter(tests.iter().map(|test| &test.header));
        let chosen = difa_gate::due_within_budget(&found, &headers, self.budget, companions.as_ref());
        let fitting = chosen.len();
        self.output.print(&tests, chosen)?;
        summarise(&found, tests.len() - found.removed.len(), fitting);
        Ok(ExitCode::SUCCESS)
    }
}

fn warn_of_gaps(found: &Due) {
    if let Some(first) = found.uncompared_classes.first() {
        eprintln!(
            "warning: the build lacks the packages of {} profiled classes, such as {}: add them with --classes if they \
             may have changed",
            found.uncompared_classes.len(),
            one_line(first)
        );
    }
    if found.without_inputs > 0 {
        eprintln!(
            "warning: only the code of {} is compared: files, jars and the JDK are not known for a test that is a whole \
             process or was replayed from a log",
            counted(found.without_inputs, "test")
        );
    }
    if !found.removed.is_empty() {
        eprintln!("note: left out {} that the build no longer has", counted(found.removed.len(), "test"));
    }
}

fn summarise(found: &Due, suite_size: usize, fitting: usize) {
    let (count, changed) = (found.tests.len(), found.changed_classes);
    let classes = if changed == 1 { "class" } else { "classes" };
    let budget = if fitting < count { format!(" The budget holds {fitting}.") } else { String::new() };
    eprintln!("{count} of {} due, with {changed} changed {classes}.{budget}", counted(suite_size, "test"));
    for (cause, count) in found.commonest_causes().into_iter().take(SHOWN_CAUSES) {
        eprintln!("{count:>6}  {}", one_line(cause));
    }
}
