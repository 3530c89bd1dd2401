//! Other systems do not tell an ordinary user which files are opened.

use std::path::{Path, PathBuf};

pub enum FileWatch {}

impl FileWatch {
    pub fn start(_: &Path, _: Vec<PathBuf>) -> Option<Self> {
        None
    }

    pub fn take_opened(&mut self) -> Option<Vec<PathBuf>> {
        match *self {}
    }
}
