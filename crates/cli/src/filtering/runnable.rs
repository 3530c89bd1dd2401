//! Prints chosen tests as a table, or as a file from which a build tool runs them.

use super::{counted, print_tests};
use crate::output::Format;
use anyhow::Result;
use difa_project::{Launcher, SelectionFile};
use difa_selection::techniques::Companions;
use difa_store::StoredTest;
use std::io::Write;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum SelectionFormat {
    /// One name per line
    #[default]
    Text,
    /// Tab-separated, with a header row
    Tsv,
    /// An array of objects
    Json,
    /// For `mvn test -Dsurefire.excludesFile=FILE`
    Surefire,
    /// For `gradle test --init-script FILE`
    Gradle,
    /// For JUnit's console launcher, as `@FILE`
    Junit,
}

impl SelectionFormat {
    /// `None` for a build tool's file.
    pub fn table(self) -> Option<Format> {
        match self {
            Self::Text => Some(Format::Text),
            Self::Tsv => Some(Format::Tsv),
            Self::Json => Some(Format::Json),
            Self::Surefire | Self::Gradle | Self::Junit => None,
        }
    }
}

#[derive(clap::Args)]
pub struct SelectionFormatOption {
    /// How to print the tests
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: SelectionFormat,
}

impl SelectionFormatOption {
    /// The tests that the format's tool cannot run apart. `known` is all of the store.
    pub fn companions(&self, known: &[StoredTest]) -> Option<Companions> {
        let launcher = match self.format {
            SelectionFormat::Surefire => Launcher::Maven,
            SelectionFormat::Gradle => Launcher::Gradle,
            SelectionFormat::Junit => Launcher::Console,
            SelectionFormat::Text | SelectionFormat::Tsv | SelectionFormat::Json => return None,
        };
        let bundles = launcher.bundles(&known.iter().map(|test| &test.header).collect::<Vec<_>>());
        let closures = (0..bundles.members.len()).map(|bundle| bundles.with_needs(bundle)).collect();
        Some(Companions::new(bundles.members, closures, bundles.unavoidable))
    }

    /// `known` is all of the store, and `chosen` has positions in it, each with a reason. For a build tool, standard
    /// error says how many tests will run.
    pub fn print(&self, known: &[StoredTest], chosen: impl IntoIterator<Item = (usize, String)>) -> Result<()> {
        let table = match self.format {
            SelectionFormat::Text => Format::Text,
            SelectionFormat::Tsv => Format::Tsv,
            SelectionFormat::Json => Format::Json,
            SelectionFormat::Surefire => return print_file(Launcher::Maven, known, chosen),
            SelectionFormat::Gradle => return print_file(Launcher::Gradle, known, chosen),
            SelectionFormat::Junit => return print_file(Launcher::Console, known, chosen),
        };
        print_tests(table, chosen.into_iter().map(|(test, reason)| (known[test].header.name.as_str(), reason)))
    }
}

fn print_file(
    launcher: Launcher,
    known: &[StoredTest],
    chosen: impl IntoIterator<Item = (usize, String)>,
) -> Result<()> {
    let known: Vec<_> = known.iter().map(|test| &test.header).collect();
    let chosen: Vec<_> = chosen.into_iter().map(|(test, _)| known[test]).collect();
    let chosen_count = chosen.len();
    let SelectionFile { text, running } = launcher.select(&known, chosen)?;
    std::io::stdout().write_all(text.as_bytes())?;
    let extra = match running - chosen_count {
        0 => String::new(),
        extra => format!(": the {chosen_count} chosen, and {extra} that cannot be run apart from them or left out"),
    };
    eprintln!("This runs {running} of {}{extra}.", counted(known.len(), "known test"));
    launcher.advice(&known).iter().for_each(|advice| eprintln!("note: {advice}"));
    Ok(())
}
