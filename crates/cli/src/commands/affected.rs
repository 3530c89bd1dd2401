use crate::filtering::SelectionFormatOption;
use crate::options::{ProfileOption, StoreOption};
use anyhow::{Result, bail, ensure};
use difa_builds::Layout;
use difa_model::{ProfileType, ProfileTypes, counted, one_line};
use difa_query::{Build, Recording, affected};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Criterion {
    /// The test ran a changed method
    #[default]
    Method,
    /// And that method is in the slice of an assertion or of output. This can miss tests
    Slice,
}

/// Print the tests that the changes in a new build can affect
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mvn test-compile && difa-profile affected --format tsv
  difa-profile affected --format surefire > skip.txt && mvn test -Dsurefire.excludesFile=\"$PWD/skip.txt\"
  difa-profile affected --classes app.jar --classes test-classes")]
pub struct Affected {
    /// The new classes, of the tests too: a folder or a jar; repeatable [default: Maven's and Gradle's class folders]
    #[arg(long, value_name = "PATH")]
    classes: Vec<PathBuf>,
    /// What makes a test affected
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    by: Criterion,
    #[command(flatten)]
    output: SelectionFormatOption,
}

impl Affected {
    pub fn execute(mut self, store: &StoreOption) -> Result<ExitCode> {
        let by_slice = self.by == Criterion::Slice;
        let types = if by_slice { ProfileType::Slicep.into() } else { ProfileTypes::NONE };
        let store = store.open()?;
        let listing = store.list()?;
        // Leaving it out would look as if it were not affected.
        if let Some(damaged) = listing.damaged.first() {
            bail!("{damaged}");
        }
        ensure!(!listing.tests.is_empty(), "the store has no tests: record some with `difa-profile run`");
        let suite = ProfileOption::of(types).suite_of(store, listing.tests)?;
        if self.classes.is_empty() {
            self.classes = Layout::around(&std::env::current_dir()?).class_folders();
            ensure!(!self.classes.is_empty(), "no Maven or Gradle classes are here: compile first, or give --classes");
        }
        let recording = Recording {
            profiles: &suite,
            headers: suite.tests.iter().map(|test| &test.header).collect(),
            setups: suite.store.setup()?,
            class: &|checksum| Ok(suite.store.class(checksum)?),
        };
        let found = affected(&recording, &Build::read(&self.classes)?, by_slice)?;
        if let Some(first) = found.uncompared_classes.first() {
            eprintln!(
                "warning: the build lacks the packages of {} profiled classes, such as {}: add them with --classes if \
                 they may have changed",
                found.uncompared_classes.len(),
                one_line(first)
            );
        }
        if found.removed_tests > 0 {
            eprintln!("note: left out {} that the build no longer has", counted(found.removed_tests, "test"));
        }
        let (count, changed) = (found.tests.len(), found.changed_classes);
        self.output.print(&suite.tests, found.tests)?;
        let classes = if changed == 1 { "class" } else { "classes" };
        eprintln!("{count} of {} can be affected by {changed} changed {classes}.", counted(suite.tests.len(), "test"));
        Ok(ExitCode::SUCCESS)
    }
}
