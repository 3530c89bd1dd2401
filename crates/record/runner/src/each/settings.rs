//! How the items are to be run.

use crate::each::items::Item;
use crate::each::java_command::JavaCommand;
use anyhow::{Context, Result};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub struct Each {
    pub items: Vec<Item>,
    pub jobs: usize,
    pub timeout: Duration,
    /// Whether the item's file is the command's standard input.
    pub stdin: bool,
    pub reuse: Option<JavaCommand>,
}

impl Each {
    /// What could change an item's outcome, for [`command_signature`](crate::command_signature).
    pub fn details(&self) -> String {
        format!("{:?} {} {}", self.timeout, self.stdin, self.reuse.is_some())
    }

    /// The folder that has all the items, unless it may have the user's own files too.
    pub(crate) fn suite(&self) -> Option<PathBuf> {
        let mut paths = self.items.iter().map(|item| Path::new(&item.text).parent().unwrap_or(Path::new("")));
        let first = paths.next()?;
        let common = paths.try_fold(first, |common, path| common.ancestors().find(|it| path.starts_with(it)))?;
        let folder = dunce::canonicalize(Path::new(".").join(common)).ok()?;
        let is_above = |other: PathBuf| difa_project::resolved(&other).starts_with(&folder);
        (!dirs::home_dir().into_iter().chain([std::env::temp_dir()]).any(is_above)).then_some(folder)
    }

    /// How long a JVM has for saving its test, once that has timed out.
    pub(crate) fn grace(&self) -> Duration {
        self.timeout.clamp(Duration::from_secs(10), Duration::from_secs(60))
    }

    pub(crate) fn input(&self, item: &Item) -> Result<Option<File>> {
        let open = || {
            anyhow::ensure!(!Path::new(&item.text).is_dir(), "it is a folder");
            Ok(File::open(&item.text)?)
        };
        self.stdin
            .then(open)
            .transpose()
            .with_context(|| format!("--stdin needs files, and cannot read `{}`", item.text))
    }
}
