//! What steps have left otherwise than before, for as long as some reader of it may not have run since.

use crate::container::Container;
use crate::files::{files_in, name_of, remove_if_present, write_atomically};
use crate::store::DIVERGENCES;
use crate::{Result, Store, container};
use difa_model::Divergence;
use std::collections::BTreeSet;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

impl Store {
    pub fn save_divergence(&self, divergence: &Divergence) -> Result<()> {
        let bytes = container::single(divergence);
        write_atomically(&self.root.join(DIVERGENCES).join(format!("{:016x}", xxh3_64(&bytes))), &bytes)
    }

    /// Those whose names are not in `known`, which it adds. A damaged one is `None`.
    pub fn new_divergences(&self, known: &mut BTreeSet<String>) -> Result<Vec<Option<Divergence>>> {
        let files = files_in(&self.root.join(DIVERGENCES))?;
        Ok(files.iter().filter(|path| known.insert(name_of(path))).map(|path| read(path).ok()).collect())
    }

    pub fn remove_divergences(&self, is_settled: impl Fn(Option<&Divergence>) -> bool) -> Result<()> {
        let files = files_in(&self.root.join(DIVERGENCES))?;
        files.iter().filter(|path| is_settled(read(path).ok().as_ref())).try_for_each(|path| remove_if_present(path))
    }
}

fn read(path: &Path) -> Result<Divergence> {
    Container::open(path)?.read(0)
}
