use crate::options::StoreOption;
use crate::terminal::progress_bar;
use anyhow::{Result, bail};
use difa_exchange::read_list;
use difa_model::{counted, one_line};
use difa_store::{Store, StoreError};
use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

/// Join stores from shards or machines
///
/// Their tests are added to the store that --store names. Of two tests with one name, the later recording stays.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile merge shard-1 shard-2 shard-3 --store all
  difa-profile merge all --only selected.txt --store small")]
pub struct Merge {
    /// The stores to read
    #[arg(value_name = "STORE", required = true)]
    sources: Vec<PathBuf>,
    /// Take only the tests named in this file: one a line, or a table with a `test` column
    #[arg(long, value_name = "FILE")]
    only: Option<PathBuf>,
}

impl Merge {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        let sources = self.sources.iter().map(|path| Store::open(path)).collect::<Result<_, _>>()?;
        let target = match Store::open(&store.path()) {
            Err(StoreError::Missing(_)) => None,
            opened => Some(opened?),
        };
        let listed = self.only.as_deref().map(|path| read_list(path, "test")).transpose()?;
        let wanted: Option<HashSet<_>> =
            listed.as_ref().map(|rows| rows.iter().map(|row| row.cells[0].as_str()).collect());
        let is_wanted = |name: &str| wanted.as_ref().is_none_or(|wanted| wanted.contains(name));
        let merge = difa_store::Merge::check(sources, target, is_wanted)?;
        merge.damaged.iter().for_each(|error| eprintln!("warning: {error}"));
        if let Some(row) = listed.iter().flatten().find(|row| !merge.has_test(&row.cells[0])) {
            bail!("{}: no store has a test named `{}`, so nothing was merged", row.place(), one_line(&row.cells[0]));
        }

        let target = Store::open_or_create(&store.path())?;
        let bar = progress_bar("Merging", merge.test_count() as u64);
        merge.write(&target, || bar.inc(1))?;
        bar.finish_and_clear();
        let (tests, stores) = (counted(merge.test_count(), "test"), counted(self.sources.len(), "store"));
        eprintln!("Merged {tests} from {stores} into {}.", target.path().display());
        if !merge.damaged.is_empty() && listed.is_none() {
            bail!("left out {}: record what is missing again", counted(merge.damaged.len(), "damaged test"));
        }
        Ok(ExitCode::SUCCESS)
    }
}
