//! Adds the file's defaults to a command line.

use super::file::OptionDefault;
use crate::options::UsageError;
use anyhow::{Result, bail};
use clap::error::ErrorKind;
use clap::{ArgAction, Command};
use std::ffi::OsString;

/// `words` are those after `run`. A default gives way to a flag that is the same or rules it out, and to `--NAME=false`.
/// One that needs another option, as a budget does, waits for that.
pub fn with_defaults(run: &Command, words: &[OsString], defaults: &[OptionDefault]) -> Result<Vec<OsString>> {
    let (flags, command) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let is_given = |option: &str| {
        flags
            .iter()
            .any(|word| word.to_string_lossy().split('=').next().and_then(|it| it.strip_prefix("--")) == Some(option))
    };
    let switches = run.get_arguments().filter(|it| matches!(it.get_action(), ArgAction::SetTrue));
    let switched_off: Vec<OsString> =
        switches.filter_map(|it| Some(format!("--{}=false", it.get_long()?).into())).collect();
    let mut flags: Vec<_> = flags.iter().filter(|word| !switched_off.contains(word)).cloned().collect();

    // The gate is for builds, so a team's default must not stand in the way of a run of items.
    let run = run.clone().no_binary_name(true).mut_arg("affected", |it| it.conflicts_with_all(["items", "test"]));
    let parse = |flags: &[OsString], more: &OptionDefault| {
        let words = flags.iter().cloned().chain(
            more.words.iter().chain(&["--".into(), "command".into()]).map(Into::into).collect::<Vec<OsString>>(),
        );
        run.clone().try_get_matches_from(words).err()
    };
    let conflicts = |error: Option<clap::Error>| error.is_some_and(|error| error.kind() == ErrorKind::ArgumentConflict);
    let (given, mut needy) = (flags.clone(), Vec::new());
    for default in defaults {
        let error = parse(&[], default);
        if let Some(error) = error.as_ref().filter(|it| it.kind() != ErrorKind::MissingRequiredArgument) {
            let message = error.to_string();
            bail!(UsageError(format!(
                "{}: {}",
                default.place,
                message.lines().next().unwrap_or_default().trim_start_matches("error: ")
            )));
        }
        match () {
            _ if is_given(&default.option) || conflicts(parse(&given, default)) => {}
            _ if conflicts(parse(&flags, default)) && error.is_none() => bail!(clash(default)),
            _ if error.is_some() => needy.push(default),
            _ => flags.extend(default.words.iter().map(Into::into)),
        }
    }
    for default in needy {
        match parse(&flags, default).map(|error| error.kind()) {
            None => flags.extend(default.words.iter().map(Into::into)),
            Some(ErrorKind::ArgumentConflict) => bail!(clash(default)),
            Some(_) => {}
        }
    }
    Ok([&flags[..], command].concat())
}

fn clash(default: &OptionDefault) -> UsageError {
    UsageError(format!("{}: `{}` does not go with another of the file's options", default.place, default.option))
}
