//! The file that makes a folder a store, and says its format.

use crate::error::InFile;
use crate::files::write_atomically;
use crate::{Result, StoreError};
use std::io::ErrorKind;
use std::path::Path;

pub const NAME: &str = "format";
const PREFIX: &str = "difa-profile store ";
const VERSION: u32 = 2;

pub fn version(root: &Path) -> Result<u32> {
    let marker = root.join(NAME);
    let text = match std::fs::read(&marker) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Err(StoreError::Missing(root.to_owned()));
        }
        text => text.in_file(&marker)?,
    };
    match String::from_utf8_lossy(&text).strip_prefix(PREFIX).and_then(|version| version.trim().parse().ok()) {
        None => Err(StoreError::DamagedMarker(marker)),
        Some(version) if version > VERSION => Err(StoreError::Newer { path: root.to_owned(), version }),
        Some(version) => Ok(version),
    }
}

/// Before anything is packed, since a reader of format 1 would not see it.
pub fn raise(root: &Path) -> Result<()> {
    match version(root) {
        Ok(VERSION) => Ok(()),
        Err(newer @ StoreError::Newer { .. }) => Err(newer),
        _ => write_atomically(&root.join(NAME), format!("{PREFIX}{VERSION}\n").as_bytes()),
    }
}
