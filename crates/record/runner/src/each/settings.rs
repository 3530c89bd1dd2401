//! How the items are to be run.

use crate::each::items::Item;
use crate::each::java_command::JavaCommand;
use anyhow::{Context, Result};
use std::fs::File;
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
    /// How long a JVM has for saving its test, once that has timed out.
    pub(crate) fn grace(&self) -> Duration {
        self.timeout.clamp(Duration::from_secs(10), Duration::from_secs(60))
    }

    pub(crate) fn input(&self, item: &Item) -> Result<Option<File>> {
        let open = || {
            anyhow::ensure!(!std::path::Path::new(&item.text).is_dir(), "it is a folder");
            Ok(File::open(&item.text)?)
        };
        self.stdin
            .then(open)
            .transpose()
            .with_context(|| format!("--stdin needs files, and cannot read `{}`", item.text))
    }
}
