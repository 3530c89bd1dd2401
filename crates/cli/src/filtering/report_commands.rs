//! The command lines that a report shows.

use super::SelectOptions;
use crate::options::StoreOption;
use difa_report::Commands;

/// Each of these lists has options that take one value, but for the last.
const PAGE_OPTIONS: [&str; 3] = ["--output", "--source", "--assertions"];
const SELECTING_OPTIONS: [&str; 5] = ["--by", "--budget", "--time-limit", "--per-cluster", "--given"];
const SELECTING_FLAGS: [&str; 2] = ["--exact", "--keep-failures"];

pub fn report_commands(options: &SelectOptions, store: &StoreOption) -> Commands {
    let store = store.named().map(|path| format!(" --store {}", joined(&[path.to_string_lossy().into()])));
    Commands {
        select: own_line_as("select", &[&PAGE_OPTIONS[..], &["--defects"], &options.unused()].concat(), &[]),
        run: format!("difa-profile run{}", store.unwrap_or_default()),
        technique: options.technique_name(),
        evaluate: own_line_as("evaluate", &[&PAGE_OPTIONS[..], &SELECTING_OPTIONS].concat(), &SELECTING_FLAGS),
    }
}

/// This process's own command line with another command's name, less some options and flags.
fn own_line_as(command: &str, dropped: &[&str], dropped_flags: &[&str]) -> String {
    let mut words = vec!["difa-profile".to_owned(), command.to_owned()];
    let mut arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    // Only `--store` can come before the command's name.
    let mut is_past_name = false;
    while let Some(word) = arguments.next() {
        if dropped.contains(&word.as_str()) {
            arguments.next();
        } else if !is_past_name && word == "report" && words.last().is_none_or(|last| last != "--store") {
            is_past_name = true;
        } else if !dropped_flags.contains(&word.as_str())
            && !word.split_once('=').is_some_and(|(option, _)| dropped.contains(&option))
        {
            words.push(word);
        }
    }
    joined(&words)
}

fn joined(words: &[String]) -> String {
    words.iter().map(|word| difa_model::shell_word(word)).collect::<Vec<_>>().join(" ")
}
