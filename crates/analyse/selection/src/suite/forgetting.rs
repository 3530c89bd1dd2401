use anyhow::{Result, bail};
use difa_model::{matches_wildcard, one_line};
use difa_store::{Store, StoreError};
use std::collections::BTreeSet;

/// Drops the tests that match and, if asked, the damaged ones, and counts them. Every pattern must match some test.
pub fn forget(store: &Store, patterns: &[String], drop_damaged: bool) -> Result<usize> {
    let listing = store.list()?;
    let damaged_names = listing.damaged.iter().filter_map(|error| match error {
        StoreError::DamagedTest { name, .. } => Some(name),
        _ => None,
    });
    let known: Vec<_> = listing.tests.iter().map(|test| &test.header.name).chain(damaged_names).collect();
    let mut names = BTreeSet::new();
    for pattern in patterns {
        // A name may itself hold `*` or `?`, and then means that test alone.
        let matching: Vec<_> = match store.has_test(pattern) {
            true => vec![pattern],
            false => known.iter().copied().filter(|name| matches_wildcard(pattern, name)).collect(),
        };
        if matching.is_empty() {
            bail!("no test matches `{}`, so nothing was dropped: see `difa-profile list`", one_line(pattern));
        }
        names.extend(matching);
    }
    let mut count = if drop_damaged { store.remove_damaged(&listing)? } else { 0 };
    for name in names.into_iter().filter(|name| store.has_test(name)) {
        store.remove_test(name)?;
        count += 1;
    }
    store.compact()?;
    Ok(count)
}
