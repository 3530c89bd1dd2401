//! A stand-in for a store that must not or cannot change.

use crate::error::InFile;
use crate::files::files_in;
use crate::{Result, Store};
use std::fs::File;
use std::path::Path;

impl Store {
    pub fn is_writable(&self) -> bool {
        tempfile::tempfile_in(&self.root).is_ok()
    }

    /// Files other than packs are only ever replaced, so the two stores can share them.
    pub fn copy_to(&self, folder: &Path) -> Result<Self> {
        link_or_copy(&self.root, folder)?;
        Self::open(folder)
    }
}

fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        std::fs::create_dir_all(to).in_file(to)?;
        return files_in(from)?.iter().try_for_each(|path| link_or_copy(path, &to.join(crate::files::name_of(path))));
    }
    if !crate::entries::is_pack(from) && std::fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    // Unlike `fs::copy`, this gives a file that can be written even if the original cannot.
    std::io::copy(&mut File::open(from).in_file(from)?, &mut File::create(to).in_file(to)?).map(drop).in_file(to)
}
