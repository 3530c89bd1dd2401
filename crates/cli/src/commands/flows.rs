use crate::options::{ProfileOption, StoreOption};
use crate::output::{FormatOption, Table, is_closed_pipe};
use anyhow::{Result, ensure};
use difa_diagnosis::flows::{FlowQuery, require_trustworthy};
use difa_model::{ProfileType, counted};
use difa_selection::suite::Suite;
use std::process::ExitCode;

const FLOW_DENIED: u8 = 3;

/// List the information flows from some variables into others or into untraced calls
#[derive(clap::Args)]
#[command(after_help = "In a pattern, * is any text and ? is any character. A method's descriptor may be left out.

Examples:
  difa-profile flows --from '*#password' --to '*.Logger.*'
  difa-profile flows --from 'shop.Card.number' --to 'java.io.PrintStream.*' --deny
  difa-profile flows --to 'shop.Cart.total' --test 'shop.CartTest#adds' --format tsv")]
pub struct Flows {
    /// Variables: a field such as a.B.size, or a local such as a.B.run#count [default: all]
    #[arg(long, value_name = "PATTERN")]
    from: Option<String>,
    /// Variables, or untraced methods such as java.io.PrintStream.println [default: all]
    #[arg(long, value_name = "PATTERN")]
    to: Option<String>,
    /// Look at this test alone
    #[arg(long)]
    test: Option<String>,
    /// Exit with 3 if there is such a flow, and with 1 if the profiles are too partial or old to rule one out
    #[arg(long)]
    deny: bool,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Default)]
struct Found {
    flows: usize,
    tests: usize,
}

impl Flows {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        let suite = store.suite(&ProfileOption::of(ProfileType::Ifp.into()))?;
        ensure!(!suite.tests.is_empty(), "the store has no tests: record some with `difa-profile run`");
        let tests = match &self.test {
            Some(name) => vec![difa_exchange::find_test(name, &suite)?],
            None => (0..suite.tests.len()).collect(),
        };
        let query = FlowQuery { from: self.from.as_deref(), to: self.to.as_deref() };
        query.require_known(&suite)?;
        let mut found = Found::default();
        match self.print(&suite, &query, &tests, &mut found) {
            // A reader that has seen enough must not turn a denial into a pass.
            Err(error) if is_closed_pipe(&error) => {}
            Err(error) => return Err(error),
            Ok(()) => {
                eprintln!("{} in {} of {}.", counted(found.flows, "flow"), found.tests, counted(tests.len(), "test"))
            }
        }
        if self.deny && found.tests > 0 {
            return Ok(FLOW_DENIED.into());
        }
        if self.deny {
            let searched = Vec::from_iter(tests.iter().map(|&test| &suite.tests[test]));
            let damaged = if self.test.is_some() { Vec::new() } else { suite.store.list()?.damaged };
            require_trustworthy(&suite.store, &searched, &damaged, &std::env::current_dir()?)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn print(&self, suite: &Suite, query: &FlowQuery, tests: &[usize], found: &mut Found) -> Result<()> {
        let mut table = Table::new(self.output.format, &["test", "from", "to", "count"])?;
        query.search(suite, tests, |test, flows| {
            found.tests += usize::from(!flows.is_empty());
            flows.try_for_each(|row| {
                found.flows += 1;
                table.row(&[suite.name(test).into(), row.from.into(), row.to.into(), row.count.into()])
            })
        })?;
        table.finish()
    }
}
