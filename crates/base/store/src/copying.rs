//! A stand-in for a store that must not or cannot change.

use crate::entries::is_pack;
use crate::error::InFile;
use crate::files::is_hidden;
use crate::{Result, Store};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use walkdir::WalkDir;

impl Store {
    pub fn is_writable(&self) -> bool {
        tempfile::tempfile_in(&self.root).is_ok()
    }

    /// Files other than packs are only ever replaced, so the two stores can share them.
    pub fn copy_to(&self, folder: &Path) -> Result<Self> {
        let files = WalkDir::new(&self.root).follow_links(true).into_iter();
        for file in files.filter_entry(|it| it.depth() == 0 || !is_hidden(it.file_name())) {
            let from = match file.map_err(io::Error::from) {
                // Another process may be clearing the cache.
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                file => file.in_file(&self.root)?.into_path(),
            };
            link_or_copy(&from, &folder.join(from.strip_prefix(&self.root).expect("the walk starts there")))?;
        }
        Self::open(folder)
    }
}

fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return std::fs::create_dir_all(to).in_file(to);
    }
    if !is_pack(from) && std::fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    // Unlike `fs::copy`, this gives a file that can be written even if the original cannot.
    io::copy(&mut File::open(from).in_file(from)?, &mut File::create(to).in_file(to)?).map(drop).in_file(to)
}
