use anyhow::{Context, Result, bail};
use clap::builder::NonEmptyStringValueParser;
use difa_model::Outcome;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// From a test runner that is not Java: ask which tests are due, and say where each begins and ends
///
/// The runner must itself be started by `difa-profile run`. Without that, marks do nothing and every test is due.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile mark due login checkout
  difa-profile mark begin checkout tests/checkout.sh
  difa-profile mark pass checkout")]
pub struct Mark {
    #[command(subcommand)]
    kind: Kind,
}

#[derive(clap::Subcommand)]
enum Kind {
    /// Print those of the tests that must run, the likeliest to fail first
    Due {
        #[arg(value_name = "TEST", required = true, allow_hyphen_values = true)]
        tests: Vec<String>,
    },
    /// From now on, the work of the JVMs under `run` counts for this test
    Begin {
        #[command(flatten)]
        test: Test,
        /// The file that holds the test. A change in it selects only the tests that name it
        file: Option<PathBuf>,
    },
    /// End the test, which has passed
    Pass(Test),
    /// End the test, which has failed
    Fail(Test),
    /// End the test, and do not record it
    Skip(Test),
}

#[derive(clap::Args)]
struct Test {
    #[arg(value_name = "TEST", value_parser = NonEmptyStringValueParser::new(), allow_hyphen_values = true)]
    name: String,
}

impl Mark {
    pub fn execute(self) -> Result<ExitCode> {
        use difa_protocol::Mark::{Begin, Due, End};
        let found =
            |file: PathBuf| dunce::canonicalize(&file).with_context(|| format!("cannot find {}", file.display()));
        let mark = match self.kind {
            Kind::Due { tests } if tests.iter().any(|it| it.contains('\n')) => {
                bail!("a test's name cannot have a line break")
            }
            Kind::Due { tests } => Due(tests),
            Kind::Begin { test, file } => Begin(test.name, file.map(found).transpose()?),
            Kind::Pass(test) => End(test.name, Some(Outcome::Pass)),
            Kind::Fail(test) => End(test.name, Some(Outcome::Fail)),
            Kind::Skip(test) => End(test.name, None),
        };
        difa_runner::send_mark(mark)?.iter().try_for_each(|test| writeln!(std::io::stdout(), "{test}"))?;
        Ok(ExitCode::SUCCESS)
    }
}
