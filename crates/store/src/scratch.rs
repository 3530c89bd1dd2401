//! A stand-in for a store that must not or cannot change.

use crate::error::InFile;
use crate::{Result, Store, files_in};
use std::path::Path;

impl Store {
    pub fn is_writable(&self) -> bool {
        tempfile::tempfile_in(&self.root).is_ok()
    }

    /// Files are only ever replaced, so the two stores can share them.
    pub fn copy_to(&self, folder: &Path) -> Result<Self> {
        link_or_copy(&self.root, folder)?;
        Self::open(folder)
    }
}

fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        std::fs::create_dir_all(to).in_file(to)?;
        return files_in(from)?.iter().try_for_each(|path| link_or_copy(path, &to.join(crate::notes::name_of(path))));
    }
    std::fs::hard_link(from, to).or_else(|_| std::fs::copy(from, to).map(drop)).in_file(from)
}
