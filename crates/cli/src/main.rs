//! The `difa-profile` command.

#![forbid(unsafe_code)]

mod collecting;
mod commands;
mod embedded;
mod filtering;
mod options;
mod output;
mod run_summary;
mod skip_summary;
mod skipping;
mod terminal;

use clap::Parser;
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
    let arguments = Arguments::parse();
    let result = arguments.command.execute(&arguments.store);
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
