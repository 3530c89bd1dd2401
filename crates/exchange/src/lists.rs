//! Files that name a suite's tests.

use crate::tables::{Record, read_list, read_table};
use anyhow::{Result, anyhow, bail};
use difa_model::one_line;
use difa_suite::Suite;
use std::path::Path;

/// The tests of a list, ascending.
pub fn read_tests(path: &Path, suite: &Suite) -> Result<Vec<usize>> {
    let records = read_list(path, "test")?;
    let mut tests = records.iter().map(|record| find_in(suite, record)).collect::<Result<Vec<_>>>()?;
    tests.sort_unstable();
    tests.dedup();
    Ok(tests)
}

/// By test: whether it failed, if it was audited. An empty verdict is an audit yet to be done.
pub fn read_verdicts(path: &Path, suite: &Suite) -> Result<Vec<Option<bool>>> {
    let mut has_failed = vec![None; suite.tests.len()];
    for record in read_table(path, &["test", "verdict"], &[])? {
        let (test, place) = (find_in(suite, &record)?, record.place());
        let verdict = match record.cells[1].to_lowercase().as_str() {
            "" => continue,
            "pass" | "passed" => false,
            "fail" | "failed" => true,
            _ => bail!("{place}: `{}` is not a verdict: write `pass` or `fail`", one_line(&record.cells[1])),
        };
        if has_failed[test].replace(verdict) == Some(!verdict) {
            bail!("{place}: `{}` has the other verdict on an earlier line: keep one", one_line(suite.name(test)));
        }
    }
    Ok(has_failed)
}

/// The test that the first cell names. Letter case matters only where it tells two tests apart.
pub(crate) fn find_in(suite: &Suite, record: &Record) -> Result<usize> {
    let name = &record.cells[0];
    let in_any_case = || {
        let name = name.to_lowercase();
        let mut matches = (0..suite.tests.len()).filter(|&test| suite.name(test).trim().to_lowercase() == name);
        matches.next().filter(|_| matches.next().is_none())
    };
    suite.find(name).or_else(in_any_case).ok_or_else(|| {
        anyhow!("{}: the store has no test named `{}`: see `difa-profile list`", record.place(), one_line(name))
    })
}
