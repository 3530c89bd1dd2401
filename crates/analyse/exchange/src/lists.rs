//! Files that name tests.

use crate::limits::MAX_LIST_BYTES;
use crate::tables::{TextFile, read_list, read_table};
use crate::test_names::TestNames;
use anyhow::{Result, bail, ensure};
use difa_model::one_line;
use difa_selection::suite::Suite;
use difa_store::Store;
use std::collections::HashSet;
use std::path::Path;

/// The tests of a list, ascending.
pub fn read_tests(path: &Path, suite: &Suite) -> Result<Vec<usize>> {
    let (names, mut is_listed) = (TestNames::of(suite), vec![false; suite.tests.len()]);
    read_list(
        path,
        |name| suite.find(name).is_some(),
        |name, place| {
            is_listed[names.find_at(name, place)?] = true;
            Ok(())
        },
    )?;
    Ok((0..is_listed.len()).filter(|&test| is_listed[test]).collect())
}

/// The names of a list, each of which one of the `stores` must have.
pub fn read_stored_names(path: &Path, stores: &[Store]) -> Result<HashSet<String>> {
    let (is_stored, mut names) = (|name: &str| stores.iter().any(|store| store.has_test(name)), HashSet::new());
    read_list(path, is_stored, |name, place| {
        ensure!(
            !names.insert(name.to_owned()) || is_stored(name),
            "{place}: no store has a test named `{}`, so nothing was merged",
            one_line(name)
        );
        Ok(())
    })?;
    Ok(names)
}

/// The lines of `--each-line`.
pub fn read_items(path: &Path) -> Result<Vec<String>> {
    let mut items = Vec::new();
    read_list(
        path,
        |item| Path::new(item).is_file(),
        |item, place| {
            ensure!(!item.contains('\0'), "{place}: this is not text: save the file as UTF-8");
            items.push(item.to_owned());
            Ok(())
        },
    )?;
    ensure!(!items.is_empty(), "{} lists no item: put one on each line", path.display());
    Ok(items)
}

/// By test: whether it failed, if it was audited. An empty verdict is an audit yet to be done.
pub fn read_verdicts(path: &Path, suite: &Suite) -> Result<Vec<Option<bool>>> {
    let (names, mut has_failed) = (TestNames::of(suite), vec![None; suite.tests.len()]);
    read_table(TextFile::open(path, MAX_LIST_BYTES)?, ["test", "verdict"], |[test, verdict], place| {
        let test = names.find_in(test, place)?;
        let verdict = match verdict.text().trim().to_lowercase().as_str() {
            "" => return Ok(()),
            "pass" | "passed" => false,
            "fail" | "failed" => true,
            _ => bail!("{place}: `{}` is not a verdict: write `pass` or `fail`", one_line(verdict.text())),
        };
        if has_failed[test].replace(verdict) == Some(!verdict) {
            bail!("{place}: `{}` has the other verdict on an earlier line: keep one", one_line(suite.name(test)));
        }
        Ok(())
    })?;
    Ok(has_failed)
}
