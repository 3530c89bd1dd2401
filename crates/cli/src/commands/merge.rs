use crate::options::StoreOption;
use crate::terminal::progress_bar;
use anyhow::{Result, bail};
use difa_exchange::read_stored_names;
use difa_model::{counted, one_line};
use difa_store::{Store, StoreError};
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
        let sources: Vec<_> = self.sources.iter().map(|path| Store::open(path)).collect::<Result<_, _>>()?;
        let target = match Store::open(&store.path()) {
            Err(StoreError::Missing(_)) => None,
            opened => Some(opened?),
        };
        let wanted = self.only.as_deref().map(|path| read_stored_names(path, &sources)).transpose()?;
        let is_wanted = |name: &str| wanted.as_ref().is_none_or(|wanted| wanted.contains(name));
        let merge =
            difa_store::Merge::check(sources.clone(), target, sources.iter().any(difa_gate::is_shard), is_wanted)?;
        merge.damaged.iter().for_each(|error| eprintln!("warning: {error}"));
        if let Some(name) = wanted.iter().flatten().filter(|name| !merge.has_test(name)).min() {
            bail!("`{}` is damaged, so nothing was merged: record it again", one_line(name));
        }

        let target = Store::open_or_create(&store.path())?;
        let bar = progress_bar("Merging", merge.test_count() as u64);
        merge.write(&target, || bar.inc(1))?;
        bar.finish_and_clear();
        difa_gate::merge_shards(&sources, &target)?;
        let (tests, stores) = (counted(merge.test_count(), "test"), counted(self.sources.len(), "store"));
        eprintln!("Merged {tests} from {stores} into {}.", target.path().display());
        if !merge.damaged.is_empty() && wanted.is_none() {
            bail!("left out {}: record what is missing again", counted(merge.damaged.len(), "damaged test"));
        }
        Ok(ExitCode::SUCCESS)
    }
}
