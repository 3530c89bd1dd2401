//! The `difa-profile` command.

#![forbid(unsafe_code)]

mod collecting;
mod commands;
mod embedded;
mod filtering;
mod help;
mod listing;
mod options;
mod output;
mod run_summary;
mod skip_summary;
mod skipping;
mod terminal;

use clap::{CommandFactory, FromArgMatches, Parser};
use std::process::ExitCode;

/// Reading a suite makes many millions of short-lived names, which the system's allocator is slow at.
#[cfg(not(windows))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Records what each Java test really does, and picks the few that differ.
#[derive(Parser)]
#[command(name = "difa-profile", version)]
struct Arguments {
    #[command(flatten)]
    store: options::StoreOption,
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    difa_runner::survive_file_size_limit();
    let mut program = help::with_grouped_commands(Arguments::command());
    let arguments = Arguments::from_arg_matches(&program.get_matches_mut()).unwrap_or_else(|error| error.exit());
    let result = arguments.command.execute(&arguments.store, program);
    terminal::TERMINAL.clear();
    match result {
        Ok(status) => status,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(if error.is::<options::UsageError>() { 2 } else { 1 })
        }
    }
}
