//! The `difa-profile` command.

#![forbid(unsafe_code)]

mod collecting;
mod commands;
mod embedded;
mod explain_test;
mod filtering;
mod help;
mod listing;
mod options;
mod output;
mod recording;
mod retracing;
mod reviewing;
mod run_summary;
mod settings;
mod skip_summary;
mod skipping;
mod terminal;

use clap::{CommandFactory, FromArgMatches, Parser};
use commands::Run;
use settings::{Settings, with_defaults};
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
    let result = execute();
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

fn execute() -> anyhow::Result<ExitCode> {
    let mut program = help::with_grouped_commands(Arguments::command());
    let mut words: Vec<_> = std::env::args_os().collect();
    let settings = Settings::find(&Run::description());
    // Only `--store DIR` can stand before the command's name.
    let name = if words.get(1).is_some_and(|word| word == "--store") {
        3
    } else {
        1 + usize::from(words.get(1).is_some_and(|word| word.as_encoded_bytes().starts_with(b"--store=")))
    };
    if let Some(settings) = settings.as_ref().ok().filter(|_| words.get(name).is_some_and(|word| word == "run")) {
        let options = words.split_off(name + 1);
        words.extend(with_defaults(&Run::description(), &options, &settings.defaults)?);
    }
    let matches = match program.try_get_matches_from_mut(words) {
        // The file may be what would have completed the command line.
        Err(error) if error.use_stderr() => return settings.map(|_| error.exit()),
        matches => matches.unwrap_or_else(|error| error.exit()),
    };
    let (Arguments { mut store, command }, settings) = (Arguments::from_arg_matches(&matches)?, settings?);
    store.fall_back_on(settings.store.clone());
    command.execute(&store, &settings, program)
}
