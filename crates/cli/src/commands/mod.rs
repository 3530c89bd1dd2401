//! One file for each command.

mod affected;
mod agent;
mod clusters;
mod compare;
mod completions;
mod evaluate;
mod export;
mod flows;
mod forget;
mod import;
mod instrument;
mod list;
mod locate;
mod mark;
mod merge;
mod pursue;
mod replay;
mod report;
mod run;
mod select;
mod show;
mod slice;
mod stats;
mod unchecked;

pub use run::Run;

use crate::options::StoreOption;
use crate::settings::Settings;
use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(Box<run::Run>),
    Mark(mark::Mark),
    Agent(agent::Agent),
    Instrument(instrument::Instrument),
    Replay(replay::Replay),
    List(list::List),
    Show(show::Show),
    Stats(stats::Stats),
    Slice(slice::Slice),
    Locate(locate::Locate),
    Unchecked(unchecked::Unchecked),
    Flows(flows::Flows),
    Report(report::Report),
    Select(select::Select),
    Clusters(clusters::Clusters),
    Pursue(pursue::Pursue),
    Compare(compare::Compare),
    Affected(affected::Affected),
    Evaluate(evaluate::Evaluate),
    Import(import::Import),
    Export(export::Export),
    Merge(merge::Merge),
    Forget(forget::Forget),
    Completions(completions::Completions),
}

impl Command {
    /// `program` describes the whole command line.
    pub fn execute(self, store: &StoreOption, settings: &Settings, program: clap::Command) -> Result<ExitCode> {
        match self {
            Self::Run(command) => command.execute(store, &settings.rules),
            Self::Mark(command) => command.execute(),
            Self::Agent(command) => command.execute(store),
            Self::Instrument(command) => command.execute(),
            Self::Replay(command) => command.execute(store),
            Self::Stats(command) => command.execute(store),
            Self::Import(command) => command.execute(store),
            Self::Export(command) => command.execute(store),
            Self::Merge(command) => command.execute(store),
            Self::Forget(command) => command.execute(store),
            Self::List(command) => command.execute(store),
            Self::Show(command) => command.execute(store),
            Self::Evaluate(command) => command.execute(store),
            Self::Select(command) => command.execute(store),
            Self::Clusters(command) => command.execute(store),
            Self::Pursue(command) => command.execute(store),
            Self::Compare(command) => command.execute(store),
            Self::Slice(command) => command.execute(store),
            Self::Locate(command) => command.execute(store, settings),
            Self::Unchecked(command) => command.execute(store, settings),
            Self::Flows(command) => command.execute(store),
            Self::Report(command) => command.execute(store),
            Self::Affected(command) => command.execute(store, &settings.rules),
            Self::Completions(command) => command.execute(program),
        }
    }
}
