//! The commands that run the tests that a report keeps.

use crate::filtering::SelectOptions;
use crate::suite::Suite;
use difa_builds::Launcher;
use std::path::Path;

/// These, and those that [`SelectOptions::unused`] names, each take one value.
const REPORT_OPTIONS: [&str; 3] = ["--output", "--defects", "--source"];

/// Each with what it is for.
pub fn to_run(suite: &Suite, options: &SelectOptions) -> Vec<(String, String)> {
    let select = select_command(&[&REPORT_OPTIONS[..], &options.unused()].concat());
    if suite.tests.iter().all(|test| test.header.property("class").is_none()) {
        let purpose = "To run them, with your own command for one test in place of COMMAND:";
        return vec![(purpose.into(), format!("{select} | xargs -d '\\n' -n 1 COMMAND"))];
    }
    let command = |tool: Launcher| (format!("To run them with {}:", tool.name()), format!("{select} {}", tool.usage()));
    Launcher::likely_in(Path::new("")).into_iter().map(command).collect()
}

/// This process's own command line as a `select`, so that it makes the same choice.
fn select_command(dropped: &[&str]) -> String {
    let mut words = vec!["difa-profile".to_owned(), "select".to_owned()];
    let mut arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    // Only `--store` can come before the command's name.
    let mut is_past_name = false;
    while let Some(word) = arguments.next() {
        if dropped.contains(&word.as_str()) {
            arguments.next();
        } else if !is_past_name && word == "report" && words.last().is_none_or(|last| last != "--store") {
            is_past_name = true;
        } else if !word.split_once('=').is_some_and(|(option, _)| dropped.contains(&option)) {
            words.push(word);
        }
    }
    shlex::try_join(words.iter().map(String::as_str)).expect("an argument holds no NUL")
}
