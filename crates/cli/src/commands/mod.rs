//! One file for each command.

mod agent;
mod forget;
mod list;
mod merge;
mod run;
mod show;

use crate::options::StoreOption;
use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(Box<run::Run>),
    Agent(agent::Agent),
    List(list::List),
    Show(show::Show),
    Merge(merge::Merge),
    Forget(forget::Forget),
}

impl Command {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        match self {
            Self::Run(command) => command.execute(store),
            Self::Agent(command) => command.execute(store),
            Self::Merge(command) => command.execute(store),
            Self::Forget(command) => command.execute(store),
            Self::List(command) => command.execute(store),
            Self::Show(command) => command.execute(store),
        }
    }
}
