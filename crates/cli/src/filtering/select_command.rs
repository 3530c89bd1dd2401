//! The `select` that a report shows.

use super::SelectOptions;

/// These, and those that [`SelectOptions::unused`] names, each take one value.
const REPORT_OPTIONS: [&str; 3] = ["--output", "--defects", "--source"];

/// This process's own command line as a `select`, so that it makes the same choice.
pub fn select_command(options: &SelectOptions) -> String {
    let dropped = [&REPORT_OPTIONS[..], &options.unused()].concat();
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
