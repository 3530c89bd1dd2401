//! One file for each command.

mod list;
mod show;

use crate::options::StoreOption;
use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    List(list::List),
    Show(show::Show),
}

impl Command {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        match self {
            Self::List(command) => command.execute(store),
            Self::Show(command) => command.execute(store),
        }
    }
}
